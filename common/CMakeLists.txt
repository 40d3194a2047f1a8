skerry_shareable()
skerry_component(common proto PkgConfig::glib-2.0 m)

# Placing a job on a large cluster is mostly these loops, which -O2 does not vectorise.
set_source_files_properties(base/bitmap.c PROPERTIES COMPILE_OPTIONS $<$<CONFIG:RelWithDebInfo>:-O3>)
