apiVersion: v2
name: realmcast
description: An MMORPG server with its own cloud rendering farm
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.28.0-0"
