skerry_component(dbd common PkgConfig::libpq PkgConfig::libnats PkgConfig::openssl PkgConfig::libsodium PkgConfig::libuv)
skerry_program(skerry-dbd main.c dbd)

# The files in sql/ become the table that dbd/db/migrate.h declares.
file(GLOB scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sql/*.sql)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
set(rows "")
foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    string(REGEX MATCH "[1-9][0-9]*" version ${name})
    file(READ ${script} digits HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
    string(APPEND rows "    {${version}, \"${name}\", \"${bytes}\"},\n")
endforeach()
file(CONFIGURE OUTPUT migrations.c
    CONTENT "#include \"dbd/db/migrate.h\"\n\nconst struct migration migrations[] = {\n@rows@    {0},\n};\n" @ONLY)
target_sources(dbd PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/migrations.c)
