# shellcheck shell=bash
# The official MCP clients and conformance tool, against the built binary

need_padhelm
need_node_modules
need_venv tests/clients/requirements.txt
need_chromium
node_tests tests/clients "$@"
