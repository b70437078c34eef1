apiVersion: v2
name: operator
description: A CRD with an object of its kind, and cluster-scoped objects.
version: 1.0.0
