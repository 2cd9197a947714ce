# No connections are named here, so commands in this folder use the embedded lake in ./lake.
