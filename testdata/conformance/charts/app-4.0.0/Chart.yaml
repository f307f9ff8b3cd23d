apiVersion: v2
name: app
version: 4.0.0
