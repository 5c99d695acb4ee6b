# For scripts that run in stages; source it.

# stage NAME COMMAND... runs the command, and prints how long it took. A failure ends the script.
stage() {
  local start=$SECONDS status=0
  ("${@:2}") &
  wait $! || status=$? # Not `COMMAND ||`, inside of which bash would ignore errors.
  echo "$( ((status == 0)) && echo passed || echo FAILED): $1, in $((SECONDS - start)) s (at $SECONDS s)"
  return $status
}
