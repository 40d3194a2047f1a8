skerry_shareable()
skerry_component(common proto PkgConfig::glib-2.0 m)
