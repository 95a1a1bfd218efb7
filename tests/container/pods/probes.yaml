# Three liveness probes, each tried while a oneshot job runs. The job starts at
# once and outlasts the probe's delay.
apiVersion: v1
kind: Pod
metadata:
  name: probes
spec:
  restartPolicy: Never
  containers:
    - &container
      name: ready
      image: my-app
      imagePullPolicy: Never
      args: [sh, -c, "foster ctl spawn job --type oneshot -- sleep 7; echo job done; exec sleep 600"]
      env: [{name: FOSTER_CONTROL, value: /dev/shm/ready}]
      livenessProbe:
        <<: &often {initialDelaySeconds: 1, periodSeconds: 1, timeoutSeconds: 20, failureThreshold: 2}
        exec: {command: [foster, ctl, ready]}
    - <<: *container
      name: ready-main
      env: [{name: FOSTER_CONTROL, value: /dev/shm/ready-main}]
      livenessProbe:
        <<: *often
        exec: {command: [foster, ctl, ready, main]}
    - <<: *container
      name: list
      env: [{name: FOSTER_CONTROL, value: /dev/shm/list}]
      livenessProbe:
        <<: *often
        exec: {command: [foster, ctl, list]}
