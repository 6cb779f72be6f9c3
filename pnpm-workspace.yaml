packages:
  - cli
  - packages/*

# No dependency needs an install script. Our own `prepare` is for npm, and would start this install again.
ignoreScripts: true

# ssh2 would use these to compile a faster cipher. It works without them.
ignoredOptionalDependencies:
  - cpu-features
  - nan

patchedDependencies:
  # Unpatched, an idle connection renews a 1 ms timer for ever, with a delay that newer Nodes warn of.
  kafkajs@2.2.4: patches/kafkajs@2.2.4.patch
  # Unpatched, a block's last match can start in its last 12 bytes, which the reference decoder refuses.
  lz4js@0.2.0: patches/lz4js@0.2.0.patch
