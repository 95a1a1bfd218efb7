# The hook closes a worker. The main job then serves on through the stop delay.
apiVersion: v1
kind: Pod
metadata:
  name: prestop
spec:
  restartPolicy: Never
  containers:
    - name: app
      image: my-app
      imagePullPolicy: Never
      args:
        - sh
        - -c
        - |
          foster ctl spawn worker -- sh -c \
            'trap "echo worker closed; exit" TERM; sleep 600 & echo worker up; wait' >/dev/null
          while foster ctl ready >/dev/null; do sleep 0.1; done
          echo "serving, and no longer ready"
          exec sleep 600
      env:
        - {name: FOSTER_CONTROL, value: /dev/shm/foster}
        - {name: FOSTER_STOP_WITHIN, value: 25s}
        - {name: FOSTER_STOP_DELAY, value: 3s}
        - {name: FOSTER_SUCCESS_EXIT_STATUS, value: TERM}
      readinessProbe:
        exec: {command: [foster, ctl, ready, main]}
        periodSeconds: 1
        timeoutSeconds: 20
      lifecycle:
        preStop:
          exec: {command: [foster, ctl, close, worker, --wait]}
