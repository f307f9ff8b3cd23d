apiVersion: v2
name: app
version: 3.0.0
