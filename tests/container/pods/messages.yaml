# Three bad ends. A failing probe stops the first two, since a deleted pod has
# no status to read.
apiVersion: v1
kind: Pod
metadata:
  name: messages
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 8
  containers:
    - name: hung
      <<: &common
        image: my-app
        imagePullPolicy: Never
      args: &deaf [sh, -c, 'trap "" TERM; touch /tmp/deaf; sleep 600']
      env:
        - &log {name: FOSTER_TERMINATION_LOG, value: /dev/termination-log}
        - {name: FOSTER_STOP_WITHIN, value: 1s}
      livenessProbe: &failing
        exec: {command: [sh, -c, "test ! -e /tmp/deaf"]}
        periodSeconds: 1
        timeoutSeconds: 20
        failureThreshold: 1
    - name: killed-by-kubelet
      <<: *common
      args: *deaf
      env: [*log]
      livenessProbe: *failing
    - name: own-words
      <<: *common
      args: [sh, -c, "echo disk full >/dev/termination-log; exit 1"]
      env: [*log]
