#!/bin/sh
# Regenerates the Go and Python code for worker.proto.
#
# Needs protoc-gen-go and protoc-gen-go-grpc on the path, and grpcio-tools 1.62 in $PYTHON. That
# release holds protoc 25, whose output loads on every protobuf from 4.25 on; later output does not.
set -eu
cd "$(dirname "$0")/.."
protoc="${PYTHON:-python3} -m grpc_tools.protoc"

case "$($protoc --version)" in
"libprotoc 25."*) ;;
*) echo "generate.sh needs protoc 25: pip install 'grpcio-tools==1.62.*'" >&2 && exit 1 ;;
esac

module=$(go list -m)
$protoc -Itransom/_worker=proto \
	--go_out=. --go_opt=module="$module" \
	--go-grpc_out=. --go-grpc_opt=module="$module" \
	--python_out=python --pyi_out=python \
	transom/_worker/worker.proto
