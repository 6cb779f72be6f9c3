apiVersion: batch/v1
kind: Job
metadata:
  name: orders-backfill
spec:
  # Each pod gets its number in JOB_COMPLETION_INDEX. Keep completions equal to the N of --shard.
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 3
  # A retry waits until the old pod has gone, and with it the hold on its partition.
  podReplacementPolicy: Failed
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: faucet
          image: faucet-orders:0.1.0
          args: [run, --shard, auto/4]
          env:
            - name: SOURCE_URL
              valueFrom: { secretKeyRef: { name: faucet, key: source-url } }
            - name: TARGET_URL
              valueFrom: { secretKeyRef: { name: faucet, key: target-url } }
            - name: OPENLINEAGE_URL
              valueFrom: { secretKeyRef: { name: faucet, key: openlineage-url, optional: true } }
            # The Job's uid is a UUID, so it can be the parent run of every shard's runs.
            - name: JOB_UID
              valueFrom: { fieldRef: { fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']" } }
            - name: OPENLINEAGE_PARENT_ID
              value: kubernetes/orders-backfill/$(JOB_UID)
          resources:
            requests: { cpu: "1", memory: 256Mi }
            limits: { memory: 512Mi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
