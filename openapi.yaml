openapi: 3.1.0
info:
  title: clinrank
  description: 'Which columns of a table matter for an outcome, how sure that is, and how well a model
    does with

    only those columns. Submit a job, then poll it or send `Prefer: wait=30`.

    '
  version: 0.1.0
paths:
  /rank:
    post:
      tags:
      - jobs
      summary: Rank a table's columns for an outcome
      description: A table sent with the job is erased when the job ends.
      operationId: rank
      parameters:
      - name: Idempotency-Key
        in: header
        required: false
        schema:
          type: string
          maxLength: 255
          description: Sent again with the same data and spec, it gives the same job.
          default: ''
          title: Idempotency-Key
        description: Sent again with the same data and spec, it gives the same job.
      - name: Prefer
        in: header
        required: false
        schema:
          type: string
          description: '`wait=N` answers as soon as the job ends, or after N seconds (up to 60).'
          examples:
          - wait=30
          default: ''
          title: Prefer
        description: '`wait=N` answers as soon as the job ends, or after N seconds (up to 60).'
      responses:
        '200':
          description: The job has ended.
          headers:
            Location:
              description: The job's URL.
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The job is queued or running.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          headers:
            Location:
              description: The job's URL.
              schema:
                type: string
        '400':
          description: The body is malformed.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The upload stalled.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is past a limit.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: The body has another content type.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/RankForm'
          application/json:
            schema:
              $ref: '#/components/schemas/RankRequest'
            example:
              target: readmit_30d
              dataset_id: 7c1d2a9e-52b4-4f0e-8a67-e0c5b3d94f11
      security:
      - key: []
  /evaluate:
    post:
      tags:
      - jobs
      summary: Compare methods, cut-offs and classifiers
      description: A table sent with the job is erased when the job ends.
      operationId: evaluate
      parameters:
      - name: Idempotency-Key
        in: header
        required: false
        schema:
          type: string
          maxLength: 255
          description: Sent again with the same data and spec, it gives the same job.
          default: ''
          title: Idempotency-Key
        description: Sent again with the same data and spec, it gives the same job.
      - name: Prefer
        in: header
        required: false
        schema:
          type: string
          description: '`wait=N` answers as soon as the job ends, or after N seconds (up to 60).'
          examples:
          - wait=30
          default: ''
          title: Prefer
        description: '`wait=N` answers as soon as the job ends, or after N seconds (up to 60).'
      responses:
        '200':
          description: The job has ended.
          headers:
            Location:
              description: The job's URL.
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The job is queued or running.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          headers:
            Location:
              description: The job's URL.
              schema:
                type: string
        '400':
          description: The body is malformed.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The upload stalled.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is past a limit.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: The body has another content type.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/EvaluateForm'
          application/json:
            schema:
              $ref: '#/components/schemas/EvaluateRequest'
            example:
              target: readmit_30d
              dataset_id: 7c1d2a9e-52b4-4f0e-8a67-e0c5b3d94f11
      security:
      - key: []
  /profile:
    post:
      tags:
      - jobs
      summary: See how a table is read, without ranking it
      description: A table sent with the job is erased when the job ends.
      operationId: profile
      parameters:
      - name: Idempotency-Key
        in: header
        required: false
        schema:
          type: string
          maxLength: 255
          description: Sent again with the same data and spec, it gives the same job.
          default: ''
          title: Idempotency-Key
        description: Sent again with the same data and spec, it gives the same job.
      - name: Prefer
        in: header
        required: false
        schema:
          type: string
          description: '`wait=N` answers as soon as the job ends, or after N seconds (up to 60).'
          examples:
          - wait=30
          default: ''
          title: Prefer
        description: '`wait=N` answers as soon as the job ends, or after N seconds (up to 60).'
      responses:
        '200':
          description: The job has ended.
          headers:
            Location:
              description: The job's URL.
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The job is queued or running.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          headers:
            Location:
              description: The job's URL.
              schema:
                type: string
        '400':
          description: The body is malformed.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The upload stalled.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is past a limit.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: The body has another content type.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/ProfileForm'
          application/json:
            schema:
              $ref: '#/components/schemas/ProfileRequest'
            example:
              target: readmit_30d
              dataset_id: 7c1d2a9e-52b4-4f0e-8a67-e0c5b3d94f11
      security:
      - key: []
  /transform:
    post:
      tags:
      - jobs
      summary: Apply a finished job's selection to a table
      description: A table sent with the job is erased when the job ends.
      operationId: transform
      parameters:
      - name: Idempotency-Key
        in: header
        required: false
        schema:
          type: string
          maxLength: 255
          description: Sent again with the same data and spec, it gives the same job.
          default: ''
          title: Idempotency-Key
        description: Sent again with the same data and spec, it gives the same job.
      - name: Prefer
        in: header
        required: false
        schema:
          type: string
          description: '`wait=N` answers as soon as the job ends, or after N seconds (up to 60).'
          examples:
          - wait=30
          default: ''
          title: Prefer
        description: '`wait=N` answers as soon as the job ends, or after N seconds (up to 60).'
      responses:
        '200':
          description: The job has ended.
          headers:
            Location:
              description: The job's URL.
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The job is queued or running.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          headers:
            Location:
              description: The job's URL.
              schema:
                type: string
        '400':
          description: The body is malformed.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The upload stalled.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is past a limit.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: The body has another content type.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/TransformForm'
          application/json:
            schema:
              $ref: '#/components/schemas/TransformRequest'
            example:
              job_id: 0b9f3c1e-6f0a-4c57-9d59-3f1f6d1c8a42
              dataset_id: 7c1d2a9e-52b4-4f0e-8a67-e0c5b3d94f11
      security:
      - key: []
  /jobs:
    get:
      tags:
      - jobs
      summary: List Jobs
      description: Newest first, without results.
      operationId: list_jobs
      parameters:
      - name: status
        in: query
        required: false
        schema:
          anyOf:
          - $ref: '#/components/schemas/Status'
          - type: 'null'
          title: Status
      - name: kind
        in: query
        required: false
        schema:
          anyOf:
          - $ref: '#/components/schemas/JobKind'
          - type: 'null'
          title: Kind
      - name: cursor
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            pattern: ^[0-9]{1,12}\.[0-9]{1,20}_[0-9a-f-]{36}$
          - type: 'null'
          description: The last page's `next_cursor`.
          title: Cursor
        description: The last page's `next_cursor`.
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          maximum: 200
          minimum: 1
          default: 50
          title: Limit
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobPage'
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /jobs/{job_id}:
    get:
      tags:
      - jobs
      summary: Get Job
      description: The answer is 200 also for a failed job.
      operationId: get_job
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
      - name: Prefer
        in: header
        required: false
        schema:
          type: string
          description: '`wait=N` answers as soon as the job ends, or after N seconds (up to 60).'
          examples:
          - wait=30
          default: ''
          title: Prefer
        description: '`wait=N` answers as soon as the job ends, or after N seconds (up to 60).'
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
    delete:
      tags:
      - jobs
      summary: Delete Job
      description: Stop the job, and erase it with its table, result, selection and output.
      operationId: delete_job
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
      responses:
        '204':
          description: Successful Response
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /jobs/{job_id}/cancel:
    post:
      tags:
      - jobs
      summary: Cancel Job
      description: A job that has already ended stays as it is.
      operationId: cancel_job
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /jobs/{job_id}/result.csv:
    get:
      tags:
      - jobs
      summary: Get Result Csv
      description: The result's main table. Text that a spreadsheet would run gets a leading apostrophe.
      operationId: get_result_csv
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
      responses:
        '200':
          description: Successful Response
          content:
            text/csv:
              schema:
                type: string
                format: binary
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /jobs/{job_id}/output:
    get:
      tags:
      - jobs
      summary: Get Output
      description: A transform's table, in its input's row order, until the job's `expires_at`.
      operationId: get_output
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
      responses:
        '200':
          description: Successful Response
          content:
            text/csv:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '410':
          description: The output has expired.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /jobs/{job_id}/report:
    get:
      tags:
      - jobs
      summary: Get Report
      description: One HTML file that works offline. A browser can give the key as a Basic password.
      operationId: get_report
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
      responses:
        '200':
          description: Successful Response
          content:
            text/html:
              schema:
                type: string
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /datasets:
    post:
      tags:
      - datasets
      summary: Create Dataset
      description: It stays until it is deleted, or until a retention period that the operator set.
      operationId: create_dataset
      responses:
        '201':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
        '400':
          description: The body is malformed.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The upload stalled.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is past a limit.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: The body has another content type.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/DatasetForm'
      security:
      - key: []
    get:
      tags:
      - datasets
      summary: List Datasets
      description: Newest first.
      operationId: list_datasets
      parameters:
      - name: cursor
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            pattern: ^[0-9]{1,12}\.[0-9]{1,20}_[0-9a-f-]{36}$
          - type: 'null'
          description: The last page's `next_cursor`.
          title: Cursor
        description: The last page's `next_cursor`.
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          maximum: 200
          minimum: 1
          default: 50
          title: Limit
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DatasetPage'
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /datasets/{dataset_id}:
    get:
      tags:
      - datasets
      summary: Get Dataset
      operationId: get_dataset
      parameters:
      - name: dataset_id
        in: path
        required: true
        schema:
          type: string
          title: Dataset Id
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
    delete:
      tags:
      - datasets
      summary: Delete Dataset
      description: Refused while a queued or running job uses it.
      operationId: delete_dataset
      parameters:
      - name: dataset_id
        in: path
        required: true
        schema:
          type: string
          title: Dataset Id
      responses:
        '204':
          description: Successful Response
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /datasets/{dataset_id}/file:
    get:
      tags:
      - datasets
      summary: Get Dataset File
      description: The bytes as they were uploaded.
      operationId: get_dataset_file
      parameters:
      - name: dataset_id
        in: path
        required: true
        schema:
          type: string
          title: Dataset Id
      responses:
        '200':
          description: Successful Response
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /methods:
    get:
      tags:
      - service
      summary: List Methods
      description: What a spec can name.
      operationId: list_methods
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Catalogue'
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /metrics:
    get:
      tags:
      - service
      summary: Get Metrics
      description: For Prometheus.
      operationId: get_metrics
      responses:
        '200':
          description: Successful Response
          content:
            text/plain:
              schema:
                type: string
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /healthz:
    get:
      tags:
      - service
      summary: Check Health
      description: The process answers.
      operationId: check_health
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
      security: []
  /readyz:
    get:
      tags:
      - service
      summary: Check Readiness
      description: Jobs can be accepted. It is `degraded` while they would have to wait to be run.
      operationId: check_readiness
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security: []
components:
  schemas:
    Agreement:
      properties:
        kendall_w:
          anyOf:
          - type: number
          - type: 'null'
          title: Kendall W
          description: From 0, no agreement on the order, to 1, the same order.
        pairs:
          items:
            $ref: '#/components/schemas/PairAgreement'
          type: array
          title: Pairs
      type: object
      required:
      - kendall_w
      - pairs
      title: Agreement
    BaselineComparison:
      properties:
        verdict:
          type: string
          enum:
          - better
          - as_good
          - worse
          - unclear
          title: Verdict
          description: '`as_good` if the interval rules out a loss of more than `margin`.'
        summary:
          type: string
          title: Summary
        metric:
          type: string
          title: Metric
        selection:
          $ref: '#/components/schemas/VariantName'
        baseline:
          $ref: '#/components/schemas/VariantName'
        difference:
          type: number
          title: Difference
          description: The selection's less the baseline's, each corrected for its choice.
        ci_low:
          type: number
          title: Ci Low
        ci_high:
          type: number
          title: Ci High
        margin:
          type: number
          title: Margin
      type: object
      required:
      - verdict
      - summary
      - metric
      - selection
      - baseline
      - difference
      - ci_low
      - ci_high
      - margin
      title: BaselineComparison
      description: The best variant that selects, against the best that uses all features.
    BestVariant:
      properties:
        method:
          anyOf:
          - type: string
          - type: 'null'
          title: Method
          description: Null for the baseline, which uses all features.
        cutoff:
          type: string
          title: Cutoff
        classifier:
          type: string
          title: Classifier
        selected:
          items:
            type: string
          type: array
          title: Selected
          description: From this method and cut-off, refitted on all rows.
        selected_in_folds:
          additionalProperties:
            type: number
          type: object
          title: Selected In Folds
          description: The share of the folds that selected each of those too.
        n_features:
          type: number
          title: N Features
        metrics:
          additionalProperties:
            $ref: '#/components/schemas/Estimate'
          type: object
          title: Metrics
        curves:
          items:
            $ref: '#/components/schemas/Curves'
          type: array
          title: Curves
          description: One for a binary or continuous outcome; else one for each class.
        confusion:
          anyOf:
          - $ref: '#/components/schemas/ConfusionMatrix'
          - type: 'null'
        cutoff_curve:
          anyOf:
          - items:
              type: number
            type: array
          - type: 'null'
          title: Cutoff Curve
          description: For a cut-off that searches, its score after each step, on all rows.
      type: object
      required:
      - method
      - cutoff
      - classifier
      - selected
      - selected_in_folds
      - n_features
      - metrics
      - curves
      - confusion
      title: BestVariant
    BinnedOptions:
      additionalProperties: false
      properties:
        steps:
          anyOf:
          - exclusiveMinimum: 0
            type: integer
          - type: 'null'
          default: null
          description: 'How many columns to pick at least. By default, all of a small table''s; else as
            many as the

            cut-off counts, or 50.'
          title: Steps
        bins:
          anyOf:
          - maximum: 100
            minimum: 2
            type: integer
          - type: 'null'
          default: null
          description: Bins of near-equal size for a numeric column. By default 2 to 10, by the number
            of rows.
          title: Bins
      title: BinnedOptions
      type: object
    BorutaOptions:
      additionalProperties: false
      properties:
        trees:
          default: 200
          description: How many trees each forest has.
          maximum: 100000
          minimum: 10
          title: Trees
          type: integer
        runs:
          default: 100
          description: The most forests to grow. A column that is undecided by then is tentative.
          maximum: 1000
          minimum: 10
          title: Runs
          type: integer
        alpha:
          default: 0.01
          description: The level of the tests, before Bonferroni's correction.
          exclusiveMaximum: 0.5
          exclusiveMinimum: 0
          title: Alpha
          type: number
      title: BorutaOptions
      type: object
    CalibrationBin:
      properties:
        predicted:
          type: number
          title: Predicted
        observed:
          type: number
          title: Observed
        rows:
          type: integer
          title: Rows
      type: object
      required:
      - predicted
      - observed
      - rows
      title: CalibrationBin
    Catalogue:
      properties:
        methods:
          items:
            $ref: '#/components/schemas/MethodEntry'
          type: array
          title: Methods
        cutoffs:
          items:
            $ref: '#/components/schemas/CutoffEntry'
          type: array
          title: Cutoffs
        classifiers:
          items:
            $ref: '#/components/schemas/ModelEntry'
          type: array
          title: Classifiers
        regressors:
          items:
            $ref: '#/components/schemas/ModelEntry'
          type: array
          title: Regressors
          description: What `classifiers` can name when the outcome is continuous.
        metrics:
          items:
            $ref: '#/components/schemas/MetricEntry'
          type: array
          title: Metrics
      type: object
      required:
      - methods
      - cutoffs
      - classifiers
      - regressors
      - metrics
      title: Catalogue
    CfsOptions:
      additionalProperties: false
      properties:
        steps:
          anyOf:
          - exclusiveMinimum: 0
            type: integer
          - type: 'null'
          default: null
          description: 'How many columns to pick at least. By default, all of a small table''s; else as
            many as the

            cut-off counts, or 50.'
          title: Steps
        zero_is_redundant:
          default: false
          description: As Weka does, count two columns with no relation at all as fully redundant.
          title: Zero Is Redundant
          type: boolean
      title: CfsOptions
      type: object
    Chi2Options:
      additionalProperties: false
      properties:
        bins:
          anyOf:
          - maximum: 100
            minimum: 2
            type: integer
          - type: 'null'
          default: null
          description: By default up to 10, and few enough that each expects 5 rows of the rarest class.
          title: Bins
      title: Chi2Options
      type: object
    Coefficient:
      properties:
        column:
          type: string
          title: Column
        level:
          anyOf:
          - type: string
          - type: 'null'
          title: Level
          description: Compared with the column's commonest level.
        estimate:
          type: number
          title: Estimate
          description: The change in the log odds, or in a continuous outcome, for one unit of the column.
        standard_error:
          type: number
          title: Standard Error
      type: object
      required:
      - column
      - estimate
      - standard_error
      title: Coefficient
    ColumnProfile:
      properties:
        name:
          type: string
          title: Name
        kind:
          type: string
          enum:
          - numeric
          - categorical
          - date
          title: Kind
        role:
          type: string
          enum:
          - feature
          - target
          - time
          - group
          - covariate
          - excluded
          - set_aside
          title: Role
        reason:
          anyOf:
          - type: string
          - type: 'null'
          title: Reason
          description: Why it would be set aside.
        missing:
          type: number
          title: Missing
          description: The share of the rows used that have no value.
        distinct:
          anyOf:
          - type: integer
          - type: 'null'
          title: Distinct
        levels:
          anyOf:
          - additionalProperties:
              type: integer
            type: object
          - type: 'null'
          title: Levels
          description: The rows of each of a feature's commonest levels that at least 5 patients share.
        outcome_correlation:
          anyOf:
          - type: number
          - type: 'null'
          title: Outcome Correlation
          description: Pearson's r, or for more than two levels or classes its unsigned counterpart.
        notes:
          items:
            type: string
          type: array
          title: Notes
          description: What was merged, converted or read as missing.
      type: object
      required:
      - name
      - kind
      - role
      - missing
      title: ColumnProfile
    ComponentOptions:
      additionalProperties: false
      properties:
        components:
          anyOf:
          - maximum: 1000
            minimum: 1
            type: integer
          - type: 'null'
          default: null
          description: 'How many to rank by and to give. By default the eigenvalues decide the first,
            and the

            cut-off the second.'
          title: Components
        output:
          default: components
          description: Whether a selection turns into components, or keeps the best-ranked columns themselves.
          enum:
          - components
          - columns
          title: Output
          type: string
      title: ComponentOptions
      type: object
    Components:
      properties:
        eigenvalues:
          items:
            type: number
          type: array
          title: Eigenvalues
          description: 'Of the correlation matrix, largest first: the scree plot. At most 200.'
        explained:
          items:
            type: number
          type: array
          title: Explained
          description: Each eigenvalue's share of the total variance.
        ranked_by:
          type: integer
          title: Ranked By
          description: How many components the ranking rests on.
        names:
          items:
            type: string
          type: array
          title: Names
          description: The components that the selection gives, or the first 20 of them.
        shares:
          items:
            type: number
          type: array
          title: Shares
          description: The share of the total variance that each of `names` accounts for.
        loadings:
          items:
            $ref: '#/components/schemas/Loading'
          type: array
          title: Loadings
          description: Of the best-ranked columns. At most 200.
      type: object
      required:
      - eigenvalues
      - explained
      - ranked_by
      - names
      - shares
      - loadings
      title: Components
      description: Principal components or common factors of the standardised columns.
    Compound:
      properties:
        name:
          type: string
          title: Name
        columns:
          type: integer
          title: Columns
          description: How many columns it holds.
        weights:
          items:
            $ref: '#/components/schemas/Weight'
          type: array
          title: Weights
          description: Largest in size first. At most 200.
      type: object
      required:
      - name
      - columns
      - weights
      title: Compound
      description: The weighted sum of the standardised columns that were not selected.
    ConfusionMatrix:
      properties:
        labels:
          items:
            type: string
          type: array
          title: Labels
        counts:
          items:
            items:
              type: integer
            type: array
          type: array
          title: Counts
          description: 'Of the first repeat''s held-out rows: a row for each true class, a column for
            each guess.'
      type: object
      required:
      - labels
      - counts
      title: ConfusionMatrix
    Correlation:
      properties:
        first:
          type: string
          title: First
        second:
          type: string
          title: Second
        value:
          type: number
          title: Value
      type: object
      required:
      - first
      - second
      - value
      title: Correlation
      description: Between two features, over the rows that have both.
    CorrelationMap:
      properties:
        names:
          items:
            type: string
          type: array
          title: Names
        values:
          items:
            items:
              type: number
            type: array
          type: array
          title: Values
      type: object
      required:
      - names
      - values
      title: CorrelationMap
      description: 'Among the top features: Spearman''s for numbers and flags, unsigned for categories.'
    Curves:
      properties:
        label:
          anyOf:
          - type: string
          - type: 'null'
          title: Label
          description: The class, against the rest. Null for a continuous outcome, which has only calibration.
        roc:
          items:
            $ref: '#/components/schemas/RocPoint'
          type: array
          title: Roc
        precision_recall:
          items:
            $ref: '#/components/schemas/PrecisionRecallPoint'
          type: array
          title: Precision Recall
        calibration:
          items:
            $ref: '#/components/schemas/CalibrationBin'
          type: array
          title: Calibration
      type: object
      required:
      - label
      - roc
      - precision_recall
      - calibration
      title: Curves
      description: From the first repeat's held-out predictions, in steps of at least 5 patients.
    CutoffEntry:
      properties:
        name:
          type: string
          title: Name
        example:
          type: string
          title: Example
        summary:
          type: string
          title: Summary
      type: object
      required:
      - name
      - example
      - summary
      title: CutoffEntry
    Dataset:
      properties:
        id:
          type: string
          title: Id
        name:
          type: string
          title: Name
          description: The uploaded file's name.
        size:
          type: integer
          title: Size
          description: In bytes.
        sha256:
          type: string
          title: Sha256
        created_at:
          type: string
          format: date-time
          title: Created At
      type: object
      required:
      - id
      - name
      - size
      - sha256
      - created_at
      title: Dataset
    DatasetForm:
      title: DatasetForm
      type: object
      required:
      - file
      properties:
        file:
          type: string
          format: binary
          description: The table.
    DatasetPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/Dataset'
          type: array
          title: Items
        next_cursor:
          anyOf:
          - type: string
          - type: 'null'
          title: Next Cursor
          description: Null on the last page.
      type: object
      required:
      - items
      - next_cursor
      title: DatasetPage
    Details:
      properties:
        components:
          anyOf:
          - $ref: '#/components/schemas/Components'
          - type: 'null'
          description: From `pca` and `factor_analysis`.
        compound:
          anyOf:
          - $ref: '#/components/schemas/Compound'
          - type: 'null'
          description: From `cwcf` and `fswcf`.
        subsets:
          anyOf:
          - items:
              $ref: '#/components/schemas/SubsetStep'
            type: array
          - type: 'null'
          title: Subsets
          description: From `best_subset`, `forward` and `backward`. At most 200.
        coefficients:
          anyOf:
          - items:
              $ref: '#/components/schemas/Coefficient'
            type: array
          - type: 'null'
          title: Coefficients
          description: From `logistic`, for the best-ranked columns that have finite ones. At most 200.
        penalty:
          anyOf:
          - type: number
          - type: 'null'
          title: Penalty
          description: 'From `lasso`: the penalty at which the coefficients were taken.'
        verdicts:
          anyOf:
          - $ref: '#/components/schemas/Verdicts'
          - type: 'null'
          description: From `boruta`.
      type: object
      title: Details
      description: Each method fills in the parts that it has.
    Effect:
      properties:
        measure:
          type: string
          enum:
          - risk_ratio
          - odds_ratio
          - hazard_ratio
          - mean_difference
          title: Measure
        value:
          type: number
          title: Value
        ci_low:
          type: number
          title: Ci Low
        ci_high:
          type: number
          title: Ci High
        contrast:
          type: string
          title: Contrast
          description: 'What is compared, in words: "per 10 higher", or "Yes against No".'
        step:
          anyOf:
          - type: number
          - type: 'null'
          title: Step
          description: For a measurement, the rise that the effect is for.
      type: object
      required:
      - measure
      - value
      - ci_low
      - ci_high
      - contrast
      title: Effect
      description: A feature's association with the outcome, on its own or beyond `adjust_for`.
    Estimate:
      properties:
        mean:
          anyOf:
          - type: number
          - type: 'null'
          title: Mean
          description: Corrected for having chosen the best of many variants.
        sd:
          anyOf:
          - type: number
          - type: 'null'
          title: Sd
          description: Across the folds.
        ci_low:
          anyOf:
          - type: number
          - type: 'null'
          title: Ci Low
          description: A 95% interval, from resampling patients.
        ci_high:
          anyOf:
          - type: number
          - type: 'null'
          title: Ci High
        uncorrected:
          anyOf:
          - type: number
          - type: 'null'
          title: Uncorrected
      type: object
      required:
      - mean
      - sd
      - ci_low
      - ci_high
      - uncorrected
      title: Estimate
    EvaluateForm:
      title: EvaluateForm
      type: object
      required:
      - file
      properties:
        file:
          type: string
          format: binary
          description: The table.
        target:
          type: string
          description: The outcome column.
        spec:
          type: string
          description: The other fields of EvaluateRequest, as a JSON object.
          examples:
          - '{}'
    EvaluateRequest:
      additionalProperties: false
      properties:
        target:
          description: The outcome column.
          title: Target
          type: string
        positive:
          default: []
          description: Labels that count as the event. This or `negative` makes the outcome binary.
          items:
            type: string
          title: Positive
          type: array
        negative:
          default: []
          description: Labels that count as no event.
          items:
            type: string
          title: Negative
          type: array
        task:
          anyOf:
          - $ref: '#/components/schemas/Task'
          - type: 'null'
          default: null
          description: By default, text and whole numbers with at most 20 values are classes.
        time:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The follow-up time column of a survival task.
          title: Time
        exclude:
          default: []
          description: Columns to leave out.
          items:
            type: string
          title: Exclude
          type: array
        include:
          default: []
          description: Columns to rank although screening would set them aside.
          items:
            type: string
          title: Include
          type: array
        categorical:
          default: []
          description: Columns to read as categories.
          items:
            type: string
          title: Categorical
          type: array
        numeric:
          default: []
          description: Columns to read as numbers.
          items:
            type: string
          title: Numeric
          type: array
        missing_values:
          anyOf:
          - items:
              type: string
            type: array
          - additionalProperties:
              items:
                type: string
              type: array
            type: object
          default: []
          description: A list adds to the default missing codes; a map by column replaces them there.
          title: Missing Values
        read:
          $ref: '#/components/schemas/ReadOptions'
          default:
            sheet: null
            header: true
            header_row: null
            separator: null
            decimal: null
            encoding: null
            day_first: null
        missing:
          default: available
          description: Use each column's own rows, drop incomplete rows, or fill (categories with the
            mode).
          enum:
          - available
          - drop_rows
          - mean
          - median
          title: Missing
          type: string
        max_missing:
          anyOf:
          - maximum: 1
            minimum: 0
            type: number
          - type: 'null'
          default: null
          description: The share missing above which a column is set aside.
          title: Max Missing
        group:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The patient column.
          title: Group
        adjust_for:
          default: []
          description: 'Covariates: rank by what a feature adds beyond them.'
          items:
            type: string
          title: Adjust For
          type: array
        methods:
          default:
          - auto
          description: Several methods give a consensus order.
          items:
            enum:
            - anova_f
            - auc
            - auto
            - backward
            - best_subset
            - boruta
            - cfs
            - chi2
            - cmim
            - concordance
            - cox
            - cwcf
            - factor_analysis
            - fisher_score
            - forest
            - forward
            - fswcf
            - gain_ratio
            - info_gain
            - jmi
            - lasso
            - likelihood_ratio
            - logistic
            - mrmr
            - mutual_info
            - pca
            - pearson
            - relieff
            - rfe
            - risk_ratio
            - spacing_mutual_info
            - spearman
            - symmetrical_uncertainty
            type: string
          minItems: 1
          title: Methods
          type: array
        options:
          $ref: '#/components/schemas/MethodOptions'
          default: {}
        keep:
          default: []
          description: Columns to select whatever their rank.
          items:
            type: string
          title: Keep
          type: array
        balance:
          default: none
          description: Rank on equal classes. Risk ratios and other effects still use all rows.
          enum:
          - none
          - downsample
          title: Balance
          type: string
        seed:
          default: 0
          exclusiveMaximum: 2147483648
          minimum: 0
          title: Seed
          type: integer
        cutoffs:
          default:
          - auto
          - 50%
          items:
            type: string
          minItems: 1
          title: Cutoffs
          type: array
        classifiers:
          default:
          - auto
          description: Or regressors, for a continuous outcome. `auto` is a few quick ones; `all` is every
            one.
          items:
            enum:
            - auto
            - all
            - logistic
            - random_forest
            - naive_bayes
            - knn
            - svm
            - linear_svm
            - mlp
            - decision_tree
            - lightgbm
            - xgboost
            - adaboost
            - bagging
            - extra_trees
            - extra_tree
            - lda
            - qda
            - ridge
            - ridge_cv
            - sgd
            - perceptron
            - passive_aggressive
            - nu_svm
            - calibrated_svm
            - nearest_centroid
            - bernoulli_naive_bayes
            - label_propagation
            - label_spreading
            - dummy
            - linear
            type: string
          minItems: 1
          title: Classifiers
          type: array
        validation:
          $ref: '#/components/schemas/Validation'
          default:
            scheme: kfold
            folds: 10
            repeats: 1
            test_size: 0.2
            column: null
        threshold:
          default: prevalence
          description: 'An event is predicted when its probability is above its share of the training
            rows, or,

            with `native`, by the classifier''s own rule.'
          enum:
          - prevalence
          - native
          title: Threshold
          type: string
        cluster_on:
          anyOf:
          - enum:
            - accuracy
            - balanced_accuracy
            - precision
            - recall
            - specificity
            - f1
            - kappa
            - roc_auc
            - pr_auc
            - brier
            - deviance
            - r2
            - rmse
            - mae
            - mse
            type: string
          - type: 'null'
          default: null
          description: 'The metric of the Scott-Knott clusters: by default `roc_auc`, or `rmse`.'
          title: Cluster On
        vote_on:
          default: []
          description: 'The metrics of the Borda count: by default `roc_auc`, `pr_auc` and `balanced_accuracy`,

            or `rmse` and `mae`.'
          items:
            enum:
            - accuracy
            - balanced_accuracy
            - precision
            - recall
            - specificity
            - f1
            - kappa
            - roc_auc
            - pr_auc
            - brier
            - deviance
            - r2
            - rmse
            - mae
            - mse
            type: string
          title: Vote On
          type: array
        dataset_id:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: A table from POST /datasets.
          title: Dataset Id
        rows:
          anyOf:
          - items:
              additionalProperties: true
              type: object
            type: array
          - type: 'null'
          default: null
          description: Or the table itself.
          title: Rows
      required:
      - target
      title: EvaluateRequest
      type: object
    EvaluateResult:
      properties:
        rows:
          type: integer
          title: Rows
        rows_used:
          type: integer
          title: Rows Used
        target:
          $ref: '#/components/schemas/TargetSummary'
        set_aside:
          items:
            $ref: '#/components/schemas/SetAside'
          type: array
          title: Set Aside
        warnings:
          items:
            $ref: '#/components/schemas/Notice'
          type: array
          title: Warnings
        provenance:
          $ref: '#/components/schemas/Provenance'
        reading:
          $ref: '#/components/schemas/Reading'
        row_flow:
          $ref: '#/components/schemas/RowFlow'
        kind:
          type: string
          const: evaluate
          title: Kind
          default: evaluate
        missing:
          additionalProperties:
            type: number
          type: object
          title: Missing
          description: The share missing of each feature that has gaps.
        validation:
          $ref: '#/components/schemas/Validation'
        folds:
          items:
            $ref: '#/components/schemas/FoldSize'
          type: array
          title: Folds
        cluster_on:
          type: string
          title: Cluster On
        vote_on:
          items:
            type: string
          type: array
          title: Vote On
        seed:
          type: integer
          title: Seed
        best:
          $ref: '#/components/schemas/BestVariant'
        comparison:
          anyOf:
          - $ref: '#/components/schemas/BaselineComparison'
          - type: 'null'
          description: Null if either side has no variant that ran.
        variants:
          items:
            $ref: '#/components/schemas/Variant'
          type: array
          title: Variants
          description: 'Best first: by the vote, then by the metric of the clusters.'
        skipped:
          items:
            $ref: '#/components/schemas/SkippedVariant'
          type: array
          title: Skipped
      type: object
      required:
      - rows
      - rows_used
      - target
      - set_aside
      - warnings
      - provenance
      - missing
      - validation
      - folds
      - cluster_on
      - vote_on
      - seed
      - best
      - comparison
      - variants
      - skipped
      title: EvaluateResult
    FactorOptions:
      additionalProperties: false
      properties:
        components:
          anyOf:
          - maximum: 1000
            minimum: 1
            type: integer
          - type: 'null'
          default: null
          description: 'How many to rank by and to give. By default the eigenvalues decide the first,
            and the

            cut-off the second.'
          title: Components
        output:
          default: components
          description: Whether a selection turns into components, or keeps the best-ranked columns themselves.
          enum:
          - components
          - columns
          title: Output
          type: string
        rotation:
          default: varimax
          description: Changes the loadings and the factors, but not the ranking.
          enum:
          - varimax
          - none
          title: Rotation
          type: string
      title: FactorOptions
      type: object
    Feature:
      properties:
        name:
          type: string
          title: Name
        rank:
          type: integer
          title: Rank
        selected:
          type: boolean
          title: Selected
        kind:
          $ref: '#/components/schemas/Kind'
        missing:
          type: number
          title: Missing
          description: The share of the rows used that lack a value.
        scores:
          additionalProperties:
            $ref: '#/components/schemas/Score'
          type: object
          title: Scores
        direction:
          anyOf:
          - type: string
            enum:
            - higher
            - lower
            - u_shaped
            - inverted_u
            - varies
            - unclear
          - type: 'null'
          title: Direction
          description: Where the outcome goes as the feature rises; `varies` is by level, or by gaps.
        effect:
          anyOf:
          - $ref: '#/components/schemas/Effect'
          - type: 'null'
        shape:
          anyOf:
          - items:
              $ref: '#/components/schemas/ShapeBin'
            type: array
          - type: 'null'
          title: Shape
        outcome_class:
          anyOf:
          - type: string
          - type: 'null'
          title: Outcome Class
          description: With more than two classes, the one that the direction, effect and shape are about.
        repeats:
          anyOf:
          - $ref: '#/components/schemas/Redundancy'
          - type: 'null'
        stability:
          anyOf:
          - $ref: '#/components/schemas/FeatureStability'
          - type: 'null'
      type: object
      required:
      - name
      - rank
      - selected
      - kind
      - missing
      - scores
      title: Feature
    FeatureStability:
      properties:
        frequency:
          type: number
          title: Frequency
          description: The share of half-samples in which the feature was selected.
        rank_low:
          type: integer
          title: Rank Low
        rank_high:
          type: integer
          title: Rank High
      type: object
      required:
      - frequency
      - rank_low
      - rank_high
      title: FeatureStability
    FoldSize:
      properties:
        train_rows:
          type: integer
          title: Train Rows
        test_rows:
          type: integer
          title: Test Rows
      type: object
      required:
      - train_rows
      - test_rows
      title: FoldSize
    ForestOptions:
      additionalProperties: false
      properties:
        trees:
          default: 500
          description: How many trees to grow.
          maximum: 100000
          minimum: 1
          title: Trees
          type: integer
        tries:
          anyOf:
          - minimum: 1
            type: integer
          - type: 'null'
          default: null
          description: How many columns each split tries. By default, the square root of their number.
          title: Tries
        majority:
          default: 0.7
          description: The most of the error that the commonest class counts for. 1 gives the plain error
            rate.
          maximum: 1
          minimum: 0.5
          title: Majority
          type: number
      title: ForestOptions
      type: object
    GainOptions:
      additionalProperties: false
      properties:
        gaps:
          default: shared
          description: Share each class's gaps among the bins by their sizes, or make the gaps a bin.
          enum:
          - shared
          - level
          title: Gaps
          type: string
      title: GainOptions
      type: object
    Health:
      properties:
        status:
          type: string
          const: ok
          title: Status
          default: ok
      type: object
      title: Health
    Job:
      properties:
        id:
          type: string
          title: Id
          examples:
          - 0b9f3c1e-6f0a-4c57-9d59-3f1f6d1c8a42
        kind:
          $ref: '#/components/schemas/JobKind'
        status:
          $ref: '#/components/schemas/Status'
        progress:
          $ref: '#/components/schemas/JobProgress'
        created_at:
          type: string
          format: date-time
          title: Created At
        started_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          title: Started At
        finished_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          title: Finished At
        expires_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          title: Expires At
          description: When a transform's output is erased.
        dataset_id:
          anyOf:
          - type: string
          - type: 'null'
          title: Dataset Id
        spec:
          additionalProperties: true
          type: object
          title: Spec
          description: With the defaults filled in.
        error:
          anyOf:
          - $ref: '#/components/schemas/JobError'
          - type: 'null'
        result:
          anyOf:
          - oneOf:
            - $ref: '#/components/schemas/RankResult'
            - $ref: '#/components/schemas/EvaluateResult'
            - $ref: '#/components/schemas/ProfileResult'
            - $ref: '#/components/schemas/TransformResult'
            discriminator:
              propertyName: kind
              mapping:
                evaluate: '#/components/schemas/EvaluateResult'
                profile: '#/components/schemas/ProfileResult'
                rank: '#/components/schemas/RankResult'
                transform: '#/components/schemas/TransformResult'
          - type: 'null'
          title: Result
      type: object
      required:
      - id
      - kind
      - status
      - progress
      - created_at
      - started_at
      - finished_at
      - expires_at
      - dataset_id
      - spec
      - error
      - result
      title: Job
      description: A job, with its result once it has succeeded.
    JobError:
      properties:
        code:
          type: string
          title: Code
          examples:
          - unknown_column
        detail:
          type: string
          title: Detail
      type: object
      required:
      - code
      - detail
      title: JobError
    JobKind:
      type: string
      enum:
      - rank
      - evaluate
      - profile
      - transform
      title: JobKind
    JobPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/JobSummary'
          type: array
          title: Items
        next_cursor:
          anyOf:
          - type: string
          - type: 'null'
          title: Next Cursor
          description: Null on the last page.
      type: object
      required:
      - items
      - next_cursor
      title: JobPage
    JobProgress:
      properties:
        fraction:
          type: number
          maximum: 1.0
          minimum: 0.0
          title: Fraction
        stage:
          type: string
          title: Stage
      type: object
      required:
      - fraction
      - stage
      title: JobProgress
    JobSummary:
      properties:
        id:
          type: string
          title: Id
          examples:
          - 0b9f3c1e-6f0a-4c57-9d59-3f1f6d1c8a42
        kind:
          $ref: '#/components/schemas/JobKind'
        status:
          $ref: '#/components/schemas/Status'
        progress:
          $ref: '#/components/schemas/JobProgress'
        created_at:
          type: string
          format: date-time
          title: Created At
        started_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          title: Started At
        finished_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          title: Finished At
        expires_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          title: Expires At
          description: When a transform's output is erased.
        dataset_id:
          anyOf:
          - type: string
          - type: 'null'
          title: Dataset Id
        spec:
          additionalProperties: true
          type: object
          title: Spec
          description: With the defaults filled in.
        error:
          anyOf:
          - $ref: '#/components/schemas/JobError'
          - type: 'null'
      type: object
      required:
      - id
      - kind
      - status
      - progress
      - created_at
      - started_at
      - finished_at
      - expires_at
      - dataset_id
      - spec
      - error
      title: JobSummary
      description: A job without its result.
    Kind:
      type: string
      enum:
      - numeric
      - categorical
      title: Kind
    LassoOptions:
      additionalProperties: false
      properties:
        penalty:
          anyOf:
          - maximum: 10
            minimum: 1.0e-06
            type: number
          - type: 'null'
          default: null
          description: 'The weight of the standardised coefficients against the mean loss. By default,
            the one on

            the path whose columns, refitted without it, have the lowest BIC.'
          title: Penalty
      title: LassoOptions
      type: object
    Loading:
      properties:
        column:
          type: string
          title: Column
        level:
          anyOf:
          - type: string
          - type: 'null'
          title: Level
        values:
          items:
            type: number
          type: array
          title: Values
          description: The correlation with each of the components in `names`.
      type: object
      required:
      - column
      - values
      title: Loading
    MethodEntry:
      properties:
        name:
          type: string
          title: Name
        summary:
          type: string
          title: Summary
        targets:
          items:
            $ref: '#/components/schemas/Target'
          type: array
          title: Targets
        features:
          items:
            $ref: '#/components/schemas/Kind'
          type: array
          title: Features
        gaps:
          type: string
          enum:
          - available
          - filled
          - modelled
          title: Gaps
          description: Whether it scores each column's own rows, fills gaps, or has its own rule for them.
        adjusts:
          type: boolean
          title: Adjusts
          description: Whether it takes `adjust_for`.
        ignores_outcome:
          type: boolean
          title: Ignores Outcome
        options:
          additionalProperties: true
          type: object
          title: Options
          description: Its options, with their defaults.
      type: object
      required:
      - name
      - summary
      - targets
      - features
      - gaps
      - adjusts
      - ignores_outcome
      - options
      title: MethodEntry
    MethodOptions:
      additionalProperties: false
      description: Options by method name.
      properties:
        boruta:
          anyOf:
          - $ref: '#/components/schemas/BorutaOptions'
          - type: 'null'
          default: null
        cfs:
          anyOf:
          - $ref: '#/components/schemas/CfsOptions'
          - type: 'null'
          default: null
        chi2:
          anyOf:
          - $ref: '#/components/schemas/Chi2Options'
          - type: 'null'
          default: null
        cmim:
          anyOf:
          - $ref: '#/components/schemas/BinnedOptions'
          - type: 'null'
          default: null
        factor_analysis:
          anyOf:
          - $ref: '#/components/schemas/FactorOptions'
          - type: 'null'
          default: null
        forest:
          anyOf:
          - $ref: '#/components/schemas/ForestOptions'
          - type: 'null'
          default: null
        fswcf:
          anyOf:
          - $ref: '#/components/schemas/ForestOptions'
          - type: 'null'
          default: null
        gain_ratio:
          anyOf:
          - $ref: '#/components/schemas/GainOptions'
          - type: 'null'
          default: null
        info_gain:
          anyOf:
          - $ref: '#/components/schemas/GainOptions'
          - type: 'null'
          default: null
        jmi:
          anyOf:
          - $ref: '#/components/schemas/BinnedOptions'
          - type: 'null'
          default: null
        lasso:
          anyOf:
          - $ref: '#/components/schemas/LassoOptions'
          - type: 'null'
          default: null
        likelihood_ratio:
          anyOf:
          - $ref: '#/components/schemas/RatioOptions'
          - type: 'null'
          default: null
        mrmr:
          anyOf:
          - $ref: '#/components/schemas/MrmrOptions'
          - type: 'null'
          default: null
        mutual_info:
          anyOf:
          - $ref: '#/components/schemas/MutualInfoOptions'
          - type: 'null'
          default: null
        pca:
          anyOf:
          - $ref: '#/components/schemas/ComponentOptions'
          - type: 'null'
          default: null
        relieff:
          anyOf:
          - $ref: '#/components/schemas/ReliefOptions'
          - type: 'null'
          default: null
        rfe:
          anyOf:
          - $ref: '#/components/schemas/RfeOptions'
          - type: 'null'
          default: null
        risk_ratio:
          anyOf:
          - $ref: '#/components/schemas/RatioOptions'
          - type: 'null'
          default: null
        spacing_mutual_info:
          anyOf:
          - $ref: '#/components/schemas/SpacingOptions'
          - type: 'null'
          default: null
        symmetrical_uncertainty:
          anyOf:
          - $ref: '#/components/schemas/GainOptions'
          - type: 'null'
          default: null
      title: MethodOptions
      type: object
    MetricEntry:
      properties:
        name:
          type: string
          title: Name
        summary:
          type: string
          title: Summary
        tasks:
          items:
            $ref: '#/components/schemas/Task'
          type: array
          title: Tasks
        higher_is_better:
          type: boolean
          title: Higher Is Better
      type: object
      required:
      - name
      - summary
      - tasks
      - higher_is_better
      title: MetricEntry
    MetricSummary:
      properties:
        mean:
          anyOf:
          - type: number
          - type: 'null'
          title: Mean
        sd:
          anyOf:
          - type: number
          - type: 'null'
          title: Sd
          description: Across the folds; null with a single split.
        folds:
          items:
            anyOf:
            - type: number
            - type: 'null'
          type: array
          title: Folds
          description: One repeat after another. Empty if a fold tests on fewer than 5 patients.
      type: object
      required:
      - mean
      - sd
      - folds
      title: MetricSummary
    ModelEntry:
      properties:
        name:
          type: string
          title: Name
        summary:
          type: string
          title: Summary
      type: object
      required:
      - name
      - summary
      title: ModelEntry
    MrmrOptions:
      additionalProperties: false
      properties:
        steps:
          anyOf:
          - exclusiveMinimum: 0
            type: integer
          - type: 'null'
          default: null
          description: 'How many columns to pick at least. By default, all of a small table''s; else as
            many as the

            cut-off counts, or 50.'
          title: Steps
        bins:
          anyOf:
          - maximum: 100
            minimum: 2
            type: integer
          - type: 'null'
          default: null
          description: Bins of near-equal size for a numeric column. By default 2 to 10, by the number
            of rows.
          title: Bins
        measure:
          default: information
          description: Mutual information less its mean with the picks, or F over the mean size of r with
            them.
          enum:
          - information
          - correlation
          title: Measure
          type: string
      title: MrmrOptions
      type: object
    MutualInfoOptions:
      additionalProperties: false
      properties:
        neighbours:
          default: 3
          description: More neighbours make the estimate less noisy, and a little lower.
          maximum: 30
          minimum: 1
          title: Neighbours
          type: integer
      title: MutualInfoOptions
      type: object
    Notice:
      properties:
        code:
          type: string
          title: Code
        message:
          type: string
          title: Message
        columns:
          items:
            type: string
          type: array
          title: Columns
      type: object
      required:
      - code
      - message
      title: Notice
      description: Something that the reader of a result should know.
    PairAgreement:
      properties:
        first:
          type: string
          title: First
        second:
          type: string
          title: Second
        spearman:
          anyOf:
          - type: number
          - type: 'null'
          title: Spearman
      type: object
      required:
      - first
      - second
      - spearman
      title: PairAgreement
    PrecisionRecallPoint:
      properties:
        recall:
          type: number
          title: Recall
        precision:
          type: number
          title: Precision
      type: object
      required:
      - recall
      - precision
      title: PrecisionRecallPoint
    Problem:
      description: An error, as RFC 9457 lays it out.
      properties:
        type:
          default: about:blank
          title: Type
          type: string
        title:
          examples:
          - Unprocessable Entity
          title: Title
          type: string
        status:
          examples:
          - 422
          title: Status
          type: integer
        code:
          description: Stable, for programs.
          examples:
          - unknown_column
          title: Code
          type: string
        detail:
          examples:
          - There is no column 'agee'. The nearest valid name is 'age'.
          title: Detail
          type: string
      required:
      - title
      - status
      - code
      - detail
      title: Problem
      type: object
    ProfileForm:
      title: ProfileForm
      type: object
      required:
      - file
      properties:
        file:
          type: string
          format: binary
          description: The table.
        target:
          type: string
          description: The outcome column.
        spec:
          type: string
          description: The other fields of ProfileRequest, as a JSON object.
          examples:
          - '{}'
    ProfileRequest:
      additionalProperties: false
      properties:
        target:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The outcome column.
          title: Target
        positive:
          default: []
          description: Labels that count as the event. This or `negative` makes the outcome binary.
          items:
            type: string
          title: Positive
          type: array
        negative:
          default: []
          description: Labels that count as no event.
          items:
            type: string
          title: Negative
          type: array
        task:
          anyOf:
          - $ref: '#/components/schemas/Task'
          - type: 'null'
          default: null
          description: By default, text and whole numbers with at most 20 values are classes.
        time:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The follow-up time column of a survival task.
          title: Time
        exclude:
          default: []
          description: Columns to leave out.
          items:
            type: string
          title: Exclude
          type: array
        include:
          default: []
          description: Columns to rank although screening would set them aside.
          items:
            type: string
          title: Include
          type: array
        categorical:
          default: []
          description: Columns to read as categories.
          items:
            type: string
          title: Categorical
          type: array
        numeric:
          default: []
          description: Columns to read as numbers.
          items:
            type: string
          title: Numeric
          type: array
        missing_values:
          anyOf:
          - items:
              type: string
            type: array
          - additionalProperties:
              items:
                type: string
              type: array
            type: object
          default: []
          description: A list adds to the default missing codes; a map by column replaces them there.
          title: Missing Values
        read:
          $ref: '#/components/schemas/ReadOptions'
          default:
            sheet: null
            header: true
            header_row: null
            separator: null
            decimal: null
            encoding: null
            day_first: null
        missing:
          default: available
          description: Use each column's own rows, drop incomplete rows, or fill (categories with the
            mode).
          enum:
          - available
          - drop_rows
          - mean
          - median
          title: Missing
          type: string
        max_missing:
          anyOf:
          - maximum: 1
            minimum: 0
            type: number
          - type: 'null'
          default: null
          description: The share missing above which a column is set aside.
          title: Max Missing
        group:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The patient column.
          title: Group
        adjust_for:
          default: []
          description: 'Covariates: rank by what a feature adds beyond them.'
          items:
            type: string
          title: Adjust For
          type: array
        dataset_id:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: A table from POST /datasets.
          title: Dataset Id
        rows:
          anyOf:
          - items:
              additionalProperties: true
              type: object
            type: array
          - type: 'null'
          default: null
          description: Or the table itself.
          title: Rows
      title: ProfileRequest
      type: object
    ProfileResult:
      properties:
        rows:
          type: integer
          title: Rows
        rows_used:
          type: integer
          title: Rows Used
        target:
          anyOf:
          - $ref: '#/components/schemas/TargetSummary'
          - type: 'null'
        set_aside:
          items:
            $ref: '#/components/schemas/SetAside'
          type: array
          title: Set Aside
        warnings:
          items:
            $ref: '#/components/schemas/Notice'
          type: array
          title: Warnings
        provenance:
          $ref: '#/components/schemas/Provenance'
        reading:
          $ref: '#/components/schemas/Reading'
        row_flow:
          $ref: '#/components/schemas/RowFlow'
        kind:
          type: string
          const: profile
          title: Kind
          default: profile
        columns:
          items:
            $ref: '#/components/schemas/ColumnProfile'
          type: array
          title: Columns
        correlations:
          items:
            $ref: '#/components/schemas/Correlation'
          type: array
          title: Correlations
          description: The 2,000 strongest at most, first to last, among 200 features at most.
      type: object
      required:
      - rows
      - rows_used
      - target
      - set_aside
      - warnings
      - provenance
      - columns
      - correlations
      title: ProfileResult
    Provenance:
      properties:
        sha256:
          anyOf:
          - type: string
          - type: 'null'
          title: Sha256
          description: Of the uploaded bytes; null for a data frame.
        versions:
          additionalProperties:
            type: string
          type: object
          title: Versions
      type: object
      required:
      - sha256
      - versions
      title: Provenance
    RankForm:
      title: RankForm
      type: object
      required:
      - file
      properties:
        file:
          type: string
          format: binary
          description: The table.
        target:
          type: string
          description: The outcome column.
        spec:
          type: string
          description: The other fields of RankRequest, as a JSON object.
          examples:
          - '{}'
    RankRequest:
      additionalProperties: false
      properties:
        target:
          description: The outcome column.
          title: Target
          type: string
        positive:
          default: []
          description: Labels that count as the event. This or `negative` makes the outcome binary.
          items:
            type: string
          title: Positive
          type: array
        negative:
          default: []
          description: Labels that count as no event.
          items:
            type: string
          title: Negative
          type: array
        task:
          anyOf:
          - $ref: '#/components/schemas/Task'
          - type: 'null'
          default: null
          description: By default, text and whole numbers with at most 20 values are classes.
        time:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The follow-up time column of a survival task.
          title: Time
        exclude:
          default: []
          description: Columns to leave out.
          items:
            type: string
          title: Exclude
          type: array
        include:
          default: []
          description: Columns to rank although screening would set them aside.
          items:
            type: string
          title: Include
          type: array
        categorical:
          default: []
          description: Columns to read as categories.
          items:
            type: string
          title: Categorical
          type: array
        numeric:
          default: []
          description: Columns to read as numbers.
          items:
            type: string
          title: Numeric
          type: array
        missing_values:
          anyOf:
          - items:
              type: string
            type: array
          - additionalProperties:
              items:
                type: string
              type: array
            type: object
          default: []
          description: A list adds to the default missing codes; a map by column replaces them there.
          title: Missing Values
        read:
          $ref: '#/components/schemas/ReadOptions'
          default:
            sheet: null
            header: true
            header_row: null
            separator: null
            decimal: null
            encoding: null
            day_first: null
        missing:
          default: available
          description: Use each column's own rows, drop incomplete rows, or fill (categories with the
            mode).
          enum:
          - available
          - drop_rows
          - mean
          - median
          title: Missing
          type: string
        max_missing:
          anyOf:
          - maximum: 1
            minimum: 0
            type: number
          - type: 'null'
          default: null
          description: The share missing above which a column is set aside.
          title: Max Missing
        group:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The patient column.
          title: Group
        adjust_for:
          default: []
          description: 'Covariates: rank by what a feature adds beyond them.'
          items:
            type: string
          title: Adjust For
          type: array
        methods:
          default:
          - auto
          description: Several methods give a consensus order.
          items:
            enum:
            - anova_f
            - auc
            - auto
            - backward
            - best_subset
            - boruta
            - cfs
            - chi2
            - cmim
            - concordance
            - cox
            - cwcf
            - factor_analysis
            - fisher_score
            - forest
            - forward
            - fswcf
            - gain_ratio
            - info_gain
            - jmi
            - lasso
            - likelihood_ratio
            - logistic
            - mrmr
            - mutual_info
            - pca
            - pearson
            - relieff
            - rfe
            - risk_ratio
            - spacing_mutual_info
            - spearman
            - symmetrical_uncertainty
            type: string
          minItems: 1
          title: Methods
          type: array
        options:
          $ref: '#/components/schemas/MethodOptions'
          default: {}
        keep:
          default: []
          description: Columns to select whatever their rank.
          items:
            type: string
          title: Keep
          type: array
        balance:
          default: none
          description: Rank on equal classes. Risk ratios and other effects still use all rows.
          enum:
          - none
          - downsample
          title: Balance
          type: string
        seed:
          default: 0
          exclusiveMaximum: 2147483648
          minimum: 0
          title: Seed
          type: integer
        cutoff:
          default: auto
          description: Such as `auto`, `all`, `5`, `40%`, `log2`, `>=0.2`, `mean`, `elbow` or `fdr`.
          title: Cutoff
          type: string
        bootstraps:
          anyOf:
          - maximum: 1000
            minimum: 0
            type: integer
          - type: 'null'
          default: null
          description: Half-samples for stability; 0 for none. By default up to 30, where that is cheap.
          title: Bootstraps
        describe:
          anyOf:
          - minimum: 0
            type: integer
          - type: 'null'
          default: null
          description: How many top features get an effect and a shape. By default, as many as is cheap.
          title: Describe
        dataset_id:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: A table from POST /datasets.
          title: Dataset Id
        rows:
          anyOf:
          - items:
              additionalProperties: true
              type: object
            type: array
          - type: 'null'
          default: null
          description: Or the table itself.
          title: Rows
      required:
      - target
      title: RankRequest
      type: object
    RankResult:
      properties:
        rows:
          type: integer
          title: Rows
        rows_used:
          type: integer
          title: Rows Used
        target:
          $ref: '#/components/schemas/TargetSummary'
        set_aside:
          items:
            $ref: '#/components/schemas/SetAside'
          type: array
          title: Set Aside
        warnings:
          items:
            $ref: '#/components/schemas/Notice'
          type: array
          title: Warnings
        provenance:
          $ref: '#/components/schemas/Provenance'
        reading:
          $ref: '#/components/schemas/Reading'
        row_flow:
          $ref: '#/components/schemas/RowFlow'
        kind:
          type: string
          const: rank
          title: Kind
          default: rank
        methods:
          items:
            type: string
          type: array
          title: Methods
        cutoff:
          type: string
          title: Cutoff
        seed:
          type: integer
          title: Seed
        selected:
          items:
            type: string
          type: array
          title: Selected
        features:
          items:
            $ref: '#/components/schemas/Feature'
          type: array
          title: Features
          description: In rank order.
        agreement:
          anyOf:
          - $ref: '#/components/schemas/Agreement'
          - type: 'null'
        stability:
          anyOf:
          - $ref: '#/components/schemas/Stability'
          - type: 'null'
        correlations:
          anyOf:
          - $ref: '#/components/schemas/CorrelationMap'
          - type: 'null'
        details:
          additionalProperties:
            $ref: '#/components/schemas/Details'
          type: object
          title: Details
          description: 'By method: components, compound weights and the like.'
          default: {}
        cutoff_curve:
          anyOf:
          - items:
              type: number
            type: array
          - type: 'null'
          title: Cutoff Curve
          description: For a cut-off that searches, its score after each step.
      type: object
      required:
      - rows
      - rows_used
      - target
      - set_aside
      - warnings
      - provenance
      - methods
      - cutoff
      - seed
      - selected
      - features
      title: RankResult
    RatioOptions:
      additionalProperties: false
      properties:
        cut:
          anyOf:
          - enum:
            - midrange
            - median
            type: string
          - additionalProperties:
              type: number
            type: object
          - type: 'null'
          default: null
          description: 'Where a number becomes "high". By default the midrange, or the median if that
            leaves

            under 5 rows or 1% on one side. Columns that a map leaves out get the default.'
          title: Cut
        order:
          default: strength
          description: By attested strength in either direction, or by the plain ratio as in the paper.
          enum:
          - strength
          - value
          title: Order
          type: string
      title: RatioOptions
      type: object
    ReadOptions:
      additionalProperties: false
      description: Overrides of what is otherwise worked out from the file.
      properties:
        sheet:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The workbook's sheet.
          title: Sheet
        header:
          default: true
          description: False if the file has no header; columns are then `column_1` onwards.
          title: Header
          type: boolean
        header_row:
          anyOf:
          - minimum: 1
            type: integer
          - type: 'null'
          default: null
          description: The line of the header, from 1.
          title: Header Row
        separator:
          anyOf:
          - pattern: ^[\t !#-/:-@\[-`{-~\x01\x1f]$
            type: string
          - type: 'null'
          default: null
          description: 'One ASCII character: a tab, a space or punctuation.'
          title: Separator
        decimal:
          anyOf:
          - enum:
            - .
            - ','
            type: string
          - type: 'null'
          default: null
          description: The decimal mark; the other one then marks thousands.
          title: Decimal
        encoding:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: Such as `cp1251` or `shift_jis`. Unicode and Windows-1252 need none.
          title: Encoding
        day_first:
          anyOf:
          - type: boolean
          - type: 'null'
          default: null
          description: Whether 01/02/2024 is in February. Asked for only if the dates are used and do
            not tell.
          title: Day First
      title: ReadOptions
      type: object
    Readiness:
      properties:
        status:
          type: string
          enum:
          - ok
          - degraded
          title: Status
        checks:
          additionalProperties:
            type: boolean
          type: object
          title: Checks
      type: object
      required:
      - status
      - checks
      title: Readiness
    Reading:
      properties:
        format:
          type: string
          title: Format
          default: data_frame
        encoding:
          anyOf:
          - type: string
          - type: 'null'
          title: Encoding
        separator:
          anyOf:
          - type: string
          - type: 'null'
          title: Separator
        decimal:
          anyOf:
          - type: string
          - type: 'null'
          title: Decimal
        sheet:
          anyOf:
          - type: string
          - type: 'null'
          title: Sheet
        header_row:
          anyOf:
          - type: integer
          - type: 'null'
          title: Header Row
        notes:
          items:
            $ref: '#/components/schemas/Notice'
          type: array
          title: Notes
          description: What was skipped, merged or converted on the way, and needs no action.
      type: object
      title: Reading
      description: How the file was read.
    Redundancy:
      properties:
        name:
          type: string
          title: Name
          description: The higher-ranked feature that this one mostly repeats.
        correlation:
          type: number
          title: Correlation
      type: object
      required:
      - name
      - correlation
      title: Redundancy
    ReliefOptions:
      additionalProperties: false
      properties:
        neighbours:
          default: 10
          description: How many of the nearest rows of each class a row is compared with.
          maximum: 1000
          minimum: 1
          title: Neighbours
          type: integer
        samples:
          anyOf:
          - exclusiveMinimum: 0
            type: integer
          - type: 'null'
          default: null
          description: Compare only this many rows, drawn at random, with their neighbours. By default,
            all.
          title: Samples
      title: ReliefOptions
      type: object
    RfeOptions:
      additionalProperties: false
      properties:
        ridge:
          default: 1.0
          description: 'The penalty on the standardised coefficients: 1 / C in scikit-learn''s terms.'
          maximum: 1000000.0
          minimum: 0.001
          title: Ridge
          type: number
      title: RfeOptions
      type: object
    RocPoint:
      properties:
        false_positive_rate:
          type: number
          title: False Positive Rate
        true_positive_rate:
          type: number
          title: True Positive Rate
      type: object
      required:
      - false_positive_rate
      - true_positive_rate
      title: RocPoint
    RowFlow:
      properties:
        no_outcome:
          type: integer
          title: No Outcome
          description: Dropped, having no outcome or one that is neither `positive` nor `negative`.
          default: 0
        incomplete:
          type: integer
          title: Incomplete
          description: 'Dropped by `missing: drop_rows`.'
          default: 0
        duplicates:
          type: integer
          title: Duplicates
          description: Kept, although they repeat an earlier row exactly.
          default: 0
        patients:
          anyOf:
          - type: integer
          - type: 'null'
          title: Patients
          description: How many patients the rows used come from, if some have several.
        patient_column:
          anyOf:
          - type: string
          - type: 'null'
          title: Patient Column
      type: object
      title: RowFlow
      description: Where the rows that were read went.
    Score:
      properties:
        value:
          anyOf:
          - type: number
          - type: 'null'
          title: Value
          description: The method's own statistic. Null if it is undefined or infinite, and `note` says
            which.
        rank:
          type: integer
          title: Rank
        p_value:
          anyOf:
          - type: number
          - type: 'null'
          title: P Value
        q_value:
          anyOf:
          - type: number
          - type: 'null'
          title: Q Value
        ci_low:
          anyOf:
          - type: number
          - type: 'null'
          title: Ci Low
        ci_high:
          anyOf:
          - type: number
          - type: 'null'
          title: Ci High
        note:
          anyOf:
          - type: string
          - type: 'null'
          title: Note
      type: object
      required:
      - value
      - rank
      title: Score
    SetAside:
      properties:
        name:
          type: string
          title: Name
        reason:
          type: string
          title: Reason
          description: '`leakage`, `identifier`, `name`, `free_text`, `date`, `constant`, `empty`,

            `too_many_missing`, or why a method could not score the column.'
        detail:
          type: string
          title: Detail
          description: The reason in words.
          default: ''
      type: object
      required:
      - name
      - reason
      title: SetAside
    ShapeBin:
      properties:
        label:
          type: string
          title: Label
        rows:
          type: integer
          title: Rows
        value:
          type: number
          title: Value
          description: The event's rate, the outcome's mean, or for survival the events per unit of time.
      type: object
      required:
      - label
      - rows
      - value
      title: ShapeBin
    SkippedVariant:
      properties:
        method:
          anyOf:
          - type: string
          - type: 'null'
          title: Method
          description: Null for the baseline, which uses all features.
        cutoff:
          type: string
          title: Cutoff
        classifier:
          type: string
          title: Classifier
        code:
          type: string
          title: Code
          description: '`too_costly`, `failed`, or why the method or cut-off could not be used.'
        reason:
          type: string
          title: Reason
      type: object
      required:
      - method
      - cutoff
      - classifier
      - code
      - reason
      title: SkippedVariant
    SpacingOptions:
      additionalProperties: false
      properties:
        scale:
          default: ranks
          description: What the spacings are measured on. On `values`, as published, skewed noise scores
            high.
          enum:
          - ranks
          - values
          title: Scale
          type: string
      title: SpacingOptions
      type: object
    Stability:
      properties:
        samples:
          type: integer
          title: Samples
        nogueira:
          anyOf:
          - type: number
          - type: 'null'
          title: Nogueira
          description: 1 if every half-sample selects the same features, about 0 for a random choice.
      type: object
      required:
      - samples
      - nogueira
      title: Stability
    Status:
      type: string
      enum:
      - queued
      - running
      - succeeded
      - failed
      - cancelled
      title: Status
    SubsetStep:
      properties:
        size:
          type: integer
          title: Size
        added:
          items:
            type: string
          type: array
          title: Added
        removed:
          items:
            type: string
          type: array
          title: Removed
        rss:
          type: number
          title: Rss
          description: The residual sum of squares of least squares on the outcome, which is 0/1 if binary.
        r_squared:
          type: number
          title: R Squared
        adjusted_r_squared:
          anyOf:
          - type: number
          - type: 'null'
          title: Adjusted R Squared
        bic:
          type: number
          title: Bic
        cp:
          anyOf:
          - type: number
          - type: 'null'
          title: Cp
          description: Mallows' Cp. Null if the model with every column was not fitted or leaves no error.
      type: object
      required:
      - size
      - added
      - removed
      - rss
      - r_squared
      - adjusted_r_squared
      - bic
      - cp
      title: SubsetStep
      description: 'The subset of one size: that of the step before, with `added` and without `removed`.'
    Target:
      type: string
      enum:
      - binary
      - multiclass
      - continuous
      - survival
      title: Target
      description: The kinds of outcome that a method can declare.
    TargetSummary:
      properties:
        name:
          type: string
          title: Name
        task:
          $ref: '#/components/schemas/Task'
        positive:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
          title: Positive
          description: The labels that count as the event, if the outcome is binary.
        classes:
          anyOf:
          - additionalProperties:
              type: integer
            type: object
          - type: 'null'
          title: Classes
          description: The rows used of each class.
      type: object
      required:
      - name
      - task
      title: TargetSummary
    Task:
      enum:
      - classification
      - regression
      - survival
      title: Task
      type: string
    TransformForm:
      title: TransformForm
      type: object
      required:
      - file
      properties:
        file:
          type: string
          format: binary
          description: The table.
        job_id:
          type: string
          description: The succeeded rank or evaluate job whose selection is applied.
        spec:
          type: string
          description: The other fields of TransformRequest, as a JSON object.
          examples:
          - '{}'
    TransformRequest:
      additionalProperties: false
      properties:
        format:
          default: csv
          enum:
          - csv
          - parquet
          title: Format
          type: string
        passthrough:
          default: []
          description: Key columns to copy into the output as they are.
          items:
            type: string
          title: Passthrough
          type: array
        read:
          $ref: '#/components/schemas/ReadOptions'
          default:
            sheet: null
            header: true
            header_row: null
            separator: null
            decimal: null
            encoding: null
            day_first: null
        dataset_id:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: A table from POST /datasets.
          title: Dataset Id
        rows:
          anyOf:
          - items:
              additionalProperties: true
              type: object
            type: array
          - type: 'null'
          default: null
          description: Or the table itself.
          title: Rows
        job_id:
          description: The succeeded rank or evaluate job whose selection is applied.
          title: Job Id
          type: string
      required:
      - job_id
      title: TransformRequest
      type: object
    TransformResult:
      properties:
        kind:
          type: string
          const: transform
          title: Kind
          default: transform
        rows:
          type: integer
          title: Rows
        columns:
          items:
            type: string
          type: array
          title: Columns
        format:
          type: string
          enum:
          - csv
          - parquet
          title: Format
        sha256:
          anyOf:
          - type: string
          - type: 'null'
          title: Sha256
          description: Of the uploaded bytes.
        warnings:
          items:
            $ref: '#/components/schemas/Notice'
          type: array
          title: Warnings
          description: Such as unreadable cells, and levels that the fitted table did not have.
      type: object
      required:
      - rows
      - columns
      - format
      - sha256
      title: TransformResult
    Validation:
      additionalProperties: false
      properties:
        scheme:
          default: kfold
          description: Stratified folds, one stratified split, or one split that tests on the latest rows.
          enum:
          - kfold
          - holdout
          - temporal
          title: Scheme
          type: string
        folds:
          default: 10
          description: For `kfold`.
          maximum: 50
          minimum: 2
          title: Folds
          type: integer
        repeats:
          default: 1
          description: 'For `kfold`: how often the folds are drawn.'
          maximum: 20
          minimum: 1
          title: Repeats
          type: integer
        test_size:
          default: 0.2
          description: 'For `holdout` and `temporal`: the share that is tested on.'
          exclusiveMaximum: 1
          exclusiveMinimum: 0
          title: Test Size
          type: number
        column:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: 'For `temporal`: the date or number that orders the rows. It is not a feature.'
          title: Column
      title: Validation
      type: object
    Variant:
      properties:
        method:
          anyOf:
          - type: string
          - type: 'null'
          title: Method
          description: Null for the baseline, which uses all features.
        cutoff:
          type: string
          title: Cutoff
        classifier:
          type: string
          title: Classifier
        n_features:
          type: number
          title: N Features
          description: The columns or components that the model was given, as a mean over the folds.
        cluster:
          anyOf:
          - type: integer
          - type: 'null'
          title: Cluster
          description: Its Scott-Knott cluster, 1 being the best. Null with a single split.
        borda_rank:
          anyOf:
          - type: integer
          - type: 'null'
          title: Borda Rank
          description: Its place in the vote, from 1. Null outside the best cluster.
        metrics:
          additionalProperties:
            $ref: '#/components/schemas/MetricSummary'
          type: object
          title: Metrics
      type: object
      required:
      - method
      - cutoff
      - classifier
      - n_features
      - cluster
      - borda_rank
      - metrics
      title: Variant
    VariantName:
      properties:
        method:
          anyOf:
          - type: string
          - type: 'null'
          title: Method
          description: Null for the baseline, which uses all features.
        cutoff:
          type: string
          title: Cutoff
        classifier:
          type: string
          title: Classifier
      type: object
      required:
      - method
      - cutoff
      - classifier
      title: VariantName
    Verdicts:
      properties:
        runs:
          type: integer
          title: Runs
        confirmed:
          items:
            type: string
          type: array
          title: Confirmed
        tentative:
          items:
            type: string
          type: array
          title: Tentative
      type: object
      required:
      - runs
      - confirmed
      - tentative
      title: Verdicts
      description: Boruta's decisions. A column in neither list was rejected.
    Weight:
      properties:
        column:
          type: string
          title: Column
        level:
          anyOf:
          - type: string
          - type: 'null'
          title: Level
        weight:
          type: number
          title: Weight
      type: object
      required:
      - column
      - weight
      title: Weight
  securitySchemes:
    key:
      type: http
      scheme: bearer
