# The shell grows until its container's limit ends it.
apiVersion: v1
kind: Pod
metadata:
  name: greedy
spec:
  restartPolicy: Never
  containers:
    - name: app
      image: my-app
      imagePullPolicy: Never
      args: [sh, -c, "sleep 0.1; x=x; while :; do x=$x$x; done"]
      env:
        - {name: FOSTER_TERMINATION_LOG, value: /dev/termination-log}
      resources:
        limits: {memory: 64Mi}
