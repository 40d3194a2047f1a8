skerry_shareable()
skerry_component(cli common PkgConfig::libsodium PkgConfig::libuv PkgConfig::munge PkgConfig::jansson ncurses)

# Loading these libraries would take as long as all the rest of an sbatch, so the commands carry them.
set(carried glib-2.0 pcre2-8 protobuf-c sodium uv_a jansson munge ncurses tinfo)
skerry_program(skerry main.c cli common proto -Wl,-Bstatic ${carried} -Wl,-Bdynamic,--as-needed)

# Each LINKED row of the command table gets a link to the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS main.c)
file(STRINGS main.c rows REGEX "^ +{\"[a-z_]+\", LINKED,")
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(row ${rows})
    string(REGEX MATCH "[a-z_]+" command "${row}")
    file(CREATE_LINK skerry ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${command} SYMBOLIC)
    list(APPEND commands ${command})
endforeach()
set(SKERRY_COMMANDS ${commands} PARENT_SCOPE)

# The files of the review page become the strings that cli/review/page.c declares.
file(GLOB parts CONFIGURE_DEPENDS review/page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
set(strings "")
foreach(part ${parts})
    get_filename_component(name ${part} NAME)
    string(MAKE_C_IDENTIFIER ${name} name)
    file(READ ${part} digits HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
    string(APPEND strings "const char review_${name}[] = \"${bytes}\";\n")
endforeach()
file(CONFIGURE OUTPUT review_page.c CONTENT "@strings@" @ONLY)
target_sources(cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/review_page.c)

# libskerry takes from the archives only what its calls need. The commands do not load it.
add_library(libskerry SHARED $<TARGET_OBJECTS:cli-library>)
set_target_properties(libskerry PROPERTIES OUTPUT_NAME skerry VERSION ${PROJECT_VERSION} SOVERSION 0
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_libraries(libskerry PRIVATE -Wl,--as-needed cli)
target_link_options(libskerry PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)

# The manual pages, in man/, and the completion, in completions/, come from the programs' tables and from docs/man.
find_program(SCDOC scdoc REQUIRED)
file(GLOB written CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/man/*)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/completions/skerry
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${PROJECT_BINARY_DIR}/man
    COMMAND ${CMAKE_COMMAND} -E env ASAN_OPTIONS=detect_leaks=0
        $<TARGET_FILE:skerry> --write-manual ${PROJECT_SOURCE_DIR}/docs/man ${PROJECT_BINARY_DIR}
    DEPENDS skerry skerry-ctld skerry-dbd skerry-fedd skerry-noded ${written}
    COMMENT "Writing the manual pages and the completion")
add_custom_target(manual ALL DEPENDS ${PROJECT_BINARY_DIR}/completions/skerry)
