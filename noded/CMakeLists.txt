pkg_check_modules(hwloc REQUIRED QUIET IMPORTED_TARGET hwloc)
skerry_component(noded common PkgConfig::hwloc PkgConfig::libsodium PkgConfig::libuv)
skerry_program(skerry-noded noded_main.c noded PkgConfig::libnats PkgConfig::openssl PkgConfig::munge)
# A fork copies every mapping and each library has five, so the fork server carries most of its own. Symbols are bound once,
# there, and not again in every shepherd.
set(carried glib-2.0 pcre2-8 protobuf-c sodium uv_a)
skerry_program(skerry-step step_main.c noded common proto -Wl,-Bstatic ${carried} -Wl,-Bdynamic,--as-needed)
target_link_options(skerry-step PRIVATE -Wl,-z,now)

# The only program that links OpenPMIx.
pkg_check_modules(pmix REQUIRED QUIET IMPORTED_TARGET pmix)
target_include_directories(noded-pmix SYSTEM PRIVATE ${pmix_INCLUDE_DIRS})
skerry_program(skerry-pmix pmix_main.c noded PkgConfig::pmix)

# Loaded by programs that are not ours, and so never sanitized.
add_library(pam_skerry MODULE pam_skerry.c machine/private_tmp.c)
set_target_properties(pam_skerry PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_compile_options(pam_skerry PRIVATE ${SKERRY_WARNINGS} -fno-sanitize=all)
target_link_options(pam_skerry PRIVATE -fno-sanitize=all)
target_link_libraries(pam_skerry PRIVATE pam)
