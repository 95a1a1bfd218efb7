# Liveness probes, each tried while a spawned oneshot job runs. The kubelet may
# take long to begin probing, so that lasts until the job has seen four probes.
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
      args:
        - sh
        - -c
        - |
          foster ctl spawn job --type oneshot -- sh -c ': >/tmp/probes
            until [ `grep -c . /tmp/probes` -ge 4 ]; do sleep 0.2; done'
          echo job done
          exec sleep 600
      env:
        - {name: FOSTER_CONTROL, value: /dev/shm/ready}
        - {name: PROBE, value: ready}
      livenessProbe:
        exec: {command: [sh, -c, "echo one >>/tmp/probes; foster ctl $PROBE"]}
        initialDelaySeconds: 1
        periodSeconds: 1
        timeoutSeconds: 20
        failureThreshold: 2
    - <<: *container
      name: ready-main
      env:
        - {name: FOSTER_CONTROL, value: /dev/shm/ready-main}
        - {name: PROBE, value: ready main}
    - <<: *container
      name: list
      env:
        - {name: FOSTER_CONTROL, value: /dev/shm/list}
        - {name: PROBE, value: list}
