# The app hangs at its stop, and the sidecar needs 4 s for its own.
apiVersion: v1
kind: Pod
metadata:
  name: budgets
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 10
  initContainers:
    - name: sidecar
      image: my-tools
      imagePullPolicy: Never
      restartPolicy: Always
      args:
        - sh
        - -c
        - |
          trap 'echo saving; sleep 4; echo saved; kill $!; exit 0' TERM
          sleep 600 & echo up; wait
  containers:
    - name: app
      image: my-app
      imagePullPolicy: Never
      command: [foster, -c, --stop-within, 1s, --, sh, -c, 'trap "" TERM; echo up; sleep 600']
