packages:
  - cli
  - packages/*

# esbuild works from its platform package; nothing needs an install script.
ignoredBuiltDependencies:
  - esbuild

patchedDependencies:
  # Unpatched, an idle connection renews a 1 ms timer for ever, with a delay that newer Nodes warn of.
  kafkajs@2.2.4: patches/kafkajs@2.2.4.patch
  # Unpatched, a block's last match can start in its last 12 bytes, which the reference decoder refuses.
  lz4js@0.2.0: patches/lz4js@0.2.0.patch
  # Unpatched, it probes for Cloudflare through `Response`, which makes Node 20 load all of its HTTP client.
  pg@8.23.1: patches/pg@8.23.1.patch
