# A platform, a database and two applications, in a staging and a production cluster. Keelson finds the order.
#
#   cd examples/repository
#   npx keelson graph --all --stack staging
#   npx keelson up --all --stack staging --sandbox
programs: ["stacks/*"]
promote: [imageTag]
stateNamespace: deployments
context: ${stack}
namespace: shop
config:
  imageTag: "1.37"
stacks:
  staging: {}
  prod-*: { after: [staging] }
  prod-eu: {}
