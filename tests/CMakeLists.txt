# unit/COMPONENT/NAME_test.c is one cmocka program, linked with that component. Other sources in
# the folder are fixtures that its programs share.
pkg_check_modules(cmocka REQUIRED QUIET IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
set(system_libraries PkgConfig::cmocka PkgConfig::jansson PkgConfig::libnats PkgConfig::openssl PkgConfig::libpq
    PkgConfig::libsodium PkgConfig::libuv PkgConfig::munge PkgConfig::sqlite3)

foreach(component common federation cluster dbd noded cli)
    file(GLOB programs CONFIGURE_DEPENDS unit/${component}/*_test.c)
    file(GLOB fixtures CONFIGURE_DEPENDS unit/${component}/*.c)
    list(FILTER fixtures EXCLUDE REGEX "_test\\.c$")
    set(subject ${component})
    if(fixtures)
        set(subject ${component}_fixtures)
        add_library(${subject} STATIC ${fixtures})
        target_compile_options(${subject} PRIVATE ${SKERRY_WARNINGS})
        target_link_libraries(${subject} PUBLIC ${component})
    endif()
    foreach(program ${programs})
        get_filename_component(name ${program} NAME_WE)
        skerry_program(${component}_${name} ${program} ${subject} ${system_libraries})
        add_test(NAME ${component}_${name} COMMAND ${component}_${name})
    endforeach()
endforeach()

target_link_libraries(federation_fedd_test PRIVATE common_fixtures)
target_link_libraries(cluster_lua_test PRIVATE lua5.4)
target_compile_definitions(cluster_examples_test PRIVATE EXAMPLES_FOLDER="${PROJECT_SOURCE_DIR}/docs/examples")
add_subdirectory(fuzz)
