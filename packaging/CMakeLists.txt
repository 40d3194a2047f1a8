# What "cmake --install" puts where. Each component is also a Debian package.
set(programs libexec/skerry)
set(links ${CMAKE_CURRENT_BINARY_DIR}/links)
file(MAKE_DIRECTORY ${links})

# install_programs(COMPONENT [LINKED_FROM FOLDER] PROGRAM...), with any pages that they have in section 8.
function(install_programs component)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" LINKED_FROM "")
    foreach(program ${arg_UNPARSED_ARGUMENTS})
        install(TARGETS ${program} DESTINATION ${programs} COMPONENT ${component})
        install(FILES ${PROJECT_BINARY_DIR}/man/man8/${program}.8 DESTINATION share/man/man8 COMPONENT ${component}
            OPTIONAL)
        if(arg_LINKED_FROM)
            file(CREATE_LINK ../${programs}/${program} ${links}/${program} SYMBOLIC)
            install(FILES ${links}/${program} DESTINATION ${arg_LINKED_FROM} COMPONENT ${component})
        endif()
    endforeach()
endfunction()

# install_with_prefix(COMPONENT FOLDER FILE...) fills in @prefix@, which "cmake --install --prefix" may have changed.
function(install_with_prefix component folder)
    foreach(file ${ARGN})
        get_filename_component(name ${file} NAME)
        install(CODE "
            get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
            set(version ${PROJECT_VERSION})
            set(installed \"\${prefix}/${folder}/${name}\")
            message(STATUS \"Installing: \$ENV{DESTDIR}\${installed}\")
            configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/${file}\" \"\$ENV{DESTDIR}\${installed}\" @ONLY
                NO_SOURCE_PERMISSIONS)
            list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${installed}\")" COMPONENT ${component})
    endforeach()
endfunction()

# The build's link from each command's name to "skerry" is right in any folder that has something of that name.
list(TRANSFORM SKERRY_COMMANDS PREPEND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ OUTPUT_VARIABLE commands)
set(completions share/bash-completion/completions)
set(own_pages "/man[15]/skerry[^/]*$")

install_programs(client LINKED_FROM bin skerry)
install_programs(client skerry-simulate)
install(FILES ${commands} DESTINATION ${programs} COMPONENT client)
install(FILES ${PROJECT_BINARY_DIR}/completions/skerry DESTINATION ${completions} COMPONENT client)
install(DIRECTORY ${PROJECT_BINARY_DIR}/man DESTINATION share COMPONENT client
    FILES_MATCHING REGEX ${own_pages} PATTERN man8 EXCLUDE)
install(DIRECTORY ../docs/ DESTINATION share/doc/skerry COMPONENT client PATTERN man EXCLUDE)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME skerry.conf COMPONENT client)

install(FILES ${commands} DESTINATION bin COMPONENT slurm-names)
install(FILES ${commands} DESTINATION ${completions} COMPONENT slurm-names)
install(DIRECTORY ${PROJECT_BINARY_DIR}/man DESTINATION share COMPONENT slurm-names
    REGEX ${own_pages} EXCLUDE PATTERN man8 EXCLUDE)

install_programs(controller LINKED_FROM sbin skerry-ctld)
install_programs(controller skerry-lua skerry-reaper)
install_with_prefix(controller lib/systemd/system systemd/skerry-ctld.service)

install_programs(node LINKED_FROM sbin skerry-noded skerry-step)
install_programs(node skerry-pmix)
install(TARGETS pam_skerry DESTINATION lib/security COMPONENT node)
install(FILES ${PROJECT_BINARY_DIR}/man/man8/pam_skerry.8 DESTINATION share/man/man8 COMPONENT node)
install_with_prefix(node lib/systemd/system systemd/skerry-noded.service)

install_programs(accounting LINKED_FROM sbin skerry-dbd)
install_with_prefix(accounting lib/systemd/system systemd/skerry-dbd.service)

install_programs(federation LINKED_FROM sbin skerry-fedd)
install_with_prefix(federation lib/systemd/system
    systemd/skerry-fedd.service systemd/skerry-bus.service systemd/skerry-hub.service)

install(TARGETS libskerry LIBRARY DESTINATION lib COMPONENT library NAMELINK_COMPONENT development)
install(FILES ../cli/library/skerry.h DESTINATION include COMPONENT development)
install_with_prefix(development lib/pkgconfig skerry.pc)
