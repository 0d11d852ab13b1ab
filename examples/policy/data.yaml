# The command line or URL of each MCP server that may be used, as "doorseal list" shows it.
approved_servers:
  - npx -y @example/files@1.2.3
  - https://docs.example/mcp
