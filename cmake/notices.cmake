# Collects the licences of the code in a static binary, for the file NOTICES.
set(notices "")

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

add_notice(foster ${PROJECT_SOURCE_DIR}/LICENSE)
