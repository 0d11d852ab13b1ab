# Firecracker as a user other than root, with no jailer.
mkdir -p project/.claude && cd project
echo '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo done"}]}]}}' > .claude/settings.json
touch only-in-the-project
doorseal seal --yes
echo ping | doorseal run --memory 512 --boot-timeout 5m -- sh -c '
	uname -n; ls; echo "stdin: $(cat)"; echo "interfaces:" $(ls /sys/class/net)
	echo "transport: $(ls /sys/bus/virtio/drivers | grep vsock)"
	exit 7'
echo "status: $?"
echo "left: [$(ls -A "$HOME"/.cache/doorseal/sandbox/*/scratch)]"
#> doorseal
#> only-in-the-project
#> stdin: ping
#> interfaces: lo
#> transport: vmw_vsock_virtio_transport
#> status: 7
#> left: \[\]
