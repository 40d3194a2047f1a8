skerry_component(cli common PkgConfig::libsodium PkgConfig::libuv PkgConfig::munge PkgConfig::jansson)

# Loading these libraries would take as long as all the rest of an sbatch, so the commands carry them.
set(carried glib-2.0 pcre2-8 protobuf-c sodium uv_a jansson munge)
skerry_program(skerry main.c cli common proto -Wl,-Bstatic ${carried} -Wl,-Bdynamic,--as-needed)

# Each LINKED row of the command table gets a link to the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS main.c)
file(STRINGS main.c rows REGEX "^ +{\"[a-z_]+\", LINKED,")
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(row ${rows})
    string(REGEX MATCH "[a-z_]+" command "${row}")
    file(CREATE_LINK skerry ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${command} SYMBOLIC)
endforeach()
