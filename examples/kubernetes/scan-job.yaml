# Scans every branch of an organisation's repositories, in 8 shards. Fill in the capitals.
# The volume holds a "git clone --mirror" of each, so the pods need no network and no credential.
apiVersion: batch/v1
kind: Job
metadata:
  name: doorseal-scan
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 1
  podFailurePolicy:
    rules:
      # Status 1 is a finding: a retry would find it again, and the other shards go on.
      - action: FailIndex
        onExitCodes: {containerName: scan, operator: In, values: [1]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: scan
          image: YOUR-IMAGE # any with sh and doorseal
          workingDir: /mirrors
          command:
            - sh
            - -c
            - doorseal scan --all-refs --shard "$JOB_COMPLETION_INDEX/8" --format json -- *.git
          env:
            - {name: HOME, value: /nonexistent}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: mirrors, mountPath: /mirrors, readOnly: true}
      volumes:
        - name: mirrors
          persistentVolumeClaim: {claimName: YOUR-CLAIM, readOnly: true}
