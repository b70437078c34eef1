apiVersion: v2
name: database
description: Random values, lookup, hooks and a kept object.
version: 1.0.0
