apiVersion: v2
name: web
description: Capabilities, a subchart, a list and numbers.
version: 1.0.0
dependencies:
  - { name: cache, version: 1.0.0, condition: cache.enabled }
