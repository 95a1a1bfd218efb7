# Collects what a static binary is made of: the licences for NOTICES, and the
# versions for the SBOM, the ELF package note and `foster --version -v`.
set(notices "")
set(components_json "")
set(components_text "")

# add_notice(TITLE FILE...)
function(add_notice title)
  string(REPEAT = 79 rule)
  string(APPEND notices "${rule}\n${title}\n${rule}\n\n")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    string(APPEND notices "${text}\n")
  endforeach()
  set(notices "${notices}" PARENT_SCOPE)
endfunction()

# add_component(NAME VERSION LICENCE [PURL URL] [CPE VENDOR:PRODUCT])
# Scanners look vulnerabilities up by the last two.
function(add_component name version licence)
  cmake_parse_arguments(PARSE_ARGV 3 id "" "PURL;CPE" "")
  if(NOT version MATCHES "^[0-9]")
    message(FATAL_ERROR "cannot find the version of ${name}")
  endif()
  if(NOT id_PURL)
    set(id_PURL pkg:generic/${name}@${version})
  endif()
  string(REPLACE + %2B id_PURL ${id_PURL})
  set(json "\"name\": \"${name}\", \"version\": \"${version}\", \"purl\": \"${id_PURL}\"")
  if(id_CPE)
    string(APPEND json ", \"cpe\": \"cpe:2.3:a:${id_CPE}:${version}:*:*:*:*:*:*:*\"")
  endif()
  string(APPEND json ", \"licenses\": [{\"expression\": \"${licence}\"}]")
  set(components_json "${components_json},\n    {\"type\": \"library\", ${json}}" PARENT_SCOPE)
  set(components_text "${components_text}${name} ${version}\\n" PARENT_SCOPE)
endfunction()

# The SBOM is CycloneDX, with no date or serial number, so that it is reproducible.
function(write_contents)
  file(WRITE ${PROJECT_BINARY_DIR}/NOTICES "${notices}")
  file(WRITE ${PROJECT_BINARY_DIR}/foster.cdx.json "{
  \"bomFormat\": \"CycloneDX\", \"specVersion\": \"1.5\", \"version\": 1,
  \"components\": [
    {\"type\": \"application\", \"name\": \"foster\", \"version\": \"${PROJECT_VERSION}\", \
\"purl\": \"pkg:generic/foster@${PROJECT_VERSION}\", \
\"licenses\": [{\"expression\": \"MIT\"}]}${components_json}
  ]
}\n")
  set_source_files_properties(init/version.cc PROPERTIES COMPILE_DEFINITIONS
    "FOSTER_VERSION=\"${PROJECT_VERSION}\";FOSTER_COMPONENTS=\"${components_text}\"")
endfunction()

add_notice(foster ${PROJECT_SOURCE_DIR}/LICENSE)
