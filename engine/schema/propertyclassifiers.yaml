apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: propertyclassifiers.kubectl-sveltos.io
spec:
  group: kubectl-sveltos.io
  scope: Cluster
  names:
    kind: PropertyClassifier
    listKind: PropertyClassifierList
    plural: propertyclassifiers
    singular: propertyclassifier
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: PropertyClassifier copies the values of managed clusters' ClusterProperties to their labels.
        type: object
        properties:
          spec:
            type: object
            required: [properties]
            properties:
              properties:
                description: The properties to copy.
                type: array
                items:
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: The name of the ClusterProperty.
                      type: string
                      minLength: 1
                    label:
                      description: The key of the label. It defaults to the name.
                      type: string
