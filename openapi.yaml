openapi: 3.1.0
info:
  title: clinrank
  description: 'Which columns of a table matter for an outcome, how sure that is, and how well a model
    does with

    only those columns. Submit a job, then poll it or send `Prefer: wait=30`.

    '
  version: 0.2.0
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
              example:
                type: about:blank
                title: Bad Request
                status: 400
                code: invalid_json
                detail: The body is not valid JSON (line 1, column 2).
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '408':
          description: The upload stalled.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Request Timeout
                status: 408
                code: upload_stalled
                detail: The upload stalled.
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Conflict
                status: 409
                code: no_result
                detail: 'The job has no result: its status is running.'
        '413':
          description: The body is past a limit.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Request Entity Too Large
                status: 413
                code: upload_too_large
                detail: The upload is over 2147483648 bytes.
        '415':
          description: The body has another content type.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unsupported Media Type
                status: 415
                code: unsupported_media_type
                detail: Send multipart/form-data or application/json.
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unprocessable Entity
                status: 422
                code: unknown_column
                detail: There is no column 'agee'. The nearest valid name is 'age'.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Insufficient Storage
                status: 507
                code: storage_full
                detail: The service has no storage space left.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RankRequest'
            example:
              target: readmit_30d
              dataset_id: 7c1d2a9e-52b4-4f0e-8a67-e0c5b3d94f11
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/RankForm'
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
              example:
                type: about:blank
                title: Bad Request
                status: 400
                code: invalid_json
                detail: The body is not valid JSON (line 1, column 2).
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '408':
          description: The upload stalled.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Request Timeout
                status: 408
                code: upload_stalled
                detail: The upload stalled.
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Conflict
                status: 409
                code: no_result
                detail: 'The job has no result: its status is running.'
        '413':
          description: The body is past a limit.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Request Entity Too Large
                status: 413
                code: upload_too_large
                detail: The upload is over 2147483648 bytes.
        '415':
          description: The body has another content type.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unsupported Media Type
                status: 415
                code: unsupported_media_type
                detail: Send multipart/form-data or application/json.
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unprocessable Entity
                status: 422
                code: unknown_column
                detail: There is no column 'agee'. The nearest valid name is 'age'.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Insufficient Storage
                status: 507
                code: storage_full
                detail: The service has no storage space left.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EvaluateRequest'
            example:
              target: readmit_30d
              dataset_id: 7c1d2a9e-52b4-4f0e-8a67-e0c5b3d94f11
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/EvaluateForm'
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
              example:
                type: about:blank
                title: Bad Request
                status: 400
                code: invalid_json
                detail: The body is not valid JSON (line 1, column 2).
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '408':
          description: The upload stalled.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Request Timeout
                status: 408
                code: upload_stalled
                detail: The upload stalled.
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Conflict
                status: 409
                code: no_result
                detail: 'The job has no result: its status is running.'
        '413':
          description: The body is past a limit.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Request Entity Too Large
                status: 413
                code: upload_too_large
                detail: The upload is over 2147483648 bytes.
        '415':
          description: The body has another content type.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unsupported Media Type
                status: 415
                code: unsupported_media_type
                detail: Send multipart/form-data or application/json.
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unprocessable Entity
                status: 422
                code: unknown_column
                detail: There is no column 'agee'. The nearest valid name is 'age'.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Insufficient Storage
                status: 507
                code: storage_full
                detail: The service has no storage space left.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ProfileRequest'
            example:
              target: readmit_30d
              dataset_id: 7c1d2a9e-52b4-4f0e-8a67-e0c5b3d94f11
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/ProfileForm'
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
              example:
                type: about:blank
                title: Bad Request
                status: 400
                code: invalid_json
                detail: The body is not valid JSON (line 1, column 2).
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '408':
          description: The upload stalled.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Request Timeout
                status: 408
                code: upload_stalled
                detail: The upload stalled.
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Conflict
                status: 409
                code: no_result
                detail: 'The job has no result: its status is running.'
        '413':
          description: The body is past a limit.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Request Entity Too Large
                status: 413
                code: upload_too_large
                detail: The upload is over 2147483648 bytes.
        '415':
          description: The body has another content type.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unsupported Media Type
                status: 415
                code: unsupported_media_type
                detail: Send multipart/form-data or application/json.
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unprocessable Entity
                status: 422
                code: unknown_column
                detail: There is no column 'agee'. The nearest valid name is 'age'.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Insufficient Storage
                status: 507
                code: storage_full
                detail: The service has no storage space left.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TransformRequest'
            example:
              job_id: 0b9f3c1e-6f0a-4c57-9d59-3f1f6d1c8a42
              dataset_id: 7c1d2a9e-52b4-4f0e-8a67-e0c5b3d94f11
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/TransformForm'
      security:
      - key: []
  /predict:
    post:
      tags:
      - jobs
      summary: Apply a finished job's model to new patients
      description: A table sent with the job is erased when the job ends.
      operationId: predict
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
              example:
                type: about:blank
                title: Bad Request
                status: 400
                code: invalid_json
                detail: The body is not valid JSON (line 1, column 2).
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '408':
          description: The upload stalled.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Request Timeout
                status: 408
                code: upload_stalled
                detail: The upload stalled.
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Conflict
                status: 409
                code: no_result
                detail: 'The job has no result: its status is running.'
        '413':
          description: The body is past a limit.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Request Entity Too Large
                status: 413
                code: upload_too_large
                detail: The upload is over 2147483648 bytes.
        '415':
          description: The body has another content type.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unsupported Media Type
                status: 415
                code: unsupported_media_type
                detail: Send multipart/form-data or application/json.
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unprocessable Entity
                status: 422
                code: unknown_column
                detail: There is no column 'agee'. The nearest valid name is 'age'.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Insufficient Storage
                status: 507
                code: storage_full
                detail: The service has no storage space left.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PredictRequest'
            example:
              job_id: 0b9f3c1e-6f0a-4c57-9d59-3f1f6d1c8a42
              dataset_id: 7c1d2a9e-52b4-4f0e-8a67-e0c5b3d94f11
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/PredictForm'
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
      - name: label
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
            pattern: ^[^:\x00]+:[^\x00]*$
          maxItems: 32
          description: '`NAME:VALUE`, such as `month:2027-01`. A job must have every label given.'
          default: []
          title: Label
        description: '`NAME:VALUE`, such as `month:2027-01`. A job must have every label given.'
      - name: target
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The outcome column.
          title: Target
        description: The outcome column.
      - name: dataset_id
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            pattern: ^[0-9a-f-]{36}$
          - type: 'null'
          description: A dataset that the job read, as its table or as an event table.
          title: Dataset Id
        description: A dataset that the job read, as its table or as an event table.
      - name: created_after
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          description: From this time on. A date means its start, and a time without a zone is in UTC.
          title: Created After
        description: From this time on. A date means its start, and a time without a zone is in UTC.
      - name: created_before
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          description: Before this time.
          title: Created Before
        description: Before this time.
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
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unprocessable Entity
                status: 422
                code: unknown_column
                detail: There is no column 'agee'. The nearest valid name is 'age'.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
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
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Insufficient Storage
                status: 507
                code: storage_full
                detail: The service has no storage space left.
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
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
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
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Insufficient Storage
                status: 507
                code: storage_full
                detail: The service has no storage space left.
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
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Conflict
                status: 409
                code: no_result
                detail: 'The job has no result: its status is running.'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Insufficient Storage
                status: 507
                code: storage_full
                detail: The service has no storage space left.
      security:
      - key: []
  /jobs/{job_id}/output:
    get:
      tags:
      - jobs
      summary: Get Output
      description: The table that the job wrote, in its input's row order, until the job's `expires_at`.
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
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Conflict
                status: 409
                code: no_result
                detail: 'The job has no result: its status is running.'
        '410':
          description: The output has expired.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Gone
                status: 410
                code: output_expired
                detail: The output has expired. Run the job again.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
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
                format: binary
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Conflict
                status: 409
                code: no_result
                detail: 'The job has no result: its status is running.'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Insufficient Storage
                status: 507
                code: storage_full
                detail: The service has no storage space left.
      security:
      - key: []
  /jobs/{job_id}/compare/{other_id}:
    get:
      tags:
      - jobs
      summary: Compare Jobs
      description: What changed from the other job to this one. Each is a ranking or an evaluation.
      operationId: compare_jobs
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
      - name: other_id
        in: path
        required: true
        schema:
          type: string
          description: The earlier job.
          title: Other Id
        description: The earlier job.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Comparison'
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Conflict
                status: 409
                code: no_result
                detail: 'The job has no result: its status is running.'
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unprocessable Entity
                status: 422
                code: unknown_column
                detail: There is no column 'agee'. The nearest valid name is 'age'.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Insufficient Storage
                status: 507
                code: storage_full
                detail: The service has no storage space left.
      security:
      - key: []
  /jobs/{job_id}/compare/{other_id}/report:
    get:
      tags:
      - jobs
      summary: Get Compare Report
      description: The comparison as one HTML file.
      operationId: get_compare_report
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
      - name: other_id
        in: path
        required: true
        schema:
          type: string
          description: The earlier job.
          title: Other Id
        description: The earlier job.
      responses:
        '200':
          description: Successful Response
          content:
            text/html:
              schema:
                type: string
                format: binary
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Conflict
                status: 409
                code: no_result
                detail: 'The job has no result: its status is running.'
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unprocessable Entity
                status: 422
                code: unknown_column
                detail: There is no column 'agee'. The nearest valid name is 'age'.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Insufficient Storage
                status: 507
                code: storage_full
                detail: The service has no storage space left.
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
              example:
                type: about:blank
                title: Bad Request
                status: 400
                code: invalid_json
                detail: The body is not valid JSON (line 1, column 2).
        '401':
          description: The key is missing, wrong or revoked.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '408':
          description: The upload stalled.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Request Timeout
                status: 408
                code: upload_stalled
                detail: The upload stalled.
        '413':
          description: The body is past a limit.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Request Entity Too Large
                status: 413
                code: upload_too_large
                detail: The upload is over 2147483648 bytes.
        '415':
          description: The body has another content type.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unsupported Media Type
                status: 415
                code: unsupported_media_type
                detail: Send multipart/form-data or application/json.
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unprocessable Entity
                status: 422
                code: unknown_column
                detail: There is no column 'agee'. The nearest valid name is 'age'.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
        '507':
          description: The storage is full.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Insufficient Storage
                status: 507
                code: storage_full
                detail: The service has no storage space left.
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
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '422':
          description: A parameter, the spec or the table cannot be used.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Unprocessable Entity
                status: 422
                code: unknown_column
                detail: There is no column 'agee'. The nearest valid name is 'age'.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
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
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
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
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '409':
          description: The job or dataset is not in a state that allows this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Conflict
                status: 409
                code: no_result
                detail: 'The job has no result: its status is running.'
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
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
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '404':
          description: There is no such job or dataset, or it is another tenant's.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Not Found
                status: 404
                code: job_not_found
                detail: There is no such job.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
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
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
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
              example:
                type: about:blank
                title: Unauthorized
                status: 401
                code: unauthorized
                detail: 'Send a valid API key as ''Authorization: Bearer KEY''.'
        '403':
          description: The key's role does not allow this.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Forbidden
                status: 403
                code: forbidden
                detail: This needs a key with the role full; this key's role is analyst.
        '429':
          description: Too many requests or queued jobs. Wait for `Retry-After` seconds.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Too Many Requests
                status: 429
                code: too_many_requests
                detail: Over 60000 requests a minute.
        '503':
          description: The database or the storage is unavailable. Try again.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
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
              example:
                type: about:blank
                title: Service Unavailable
                status: 503
                code: database_unavailable
                detail: The database is unavailable.
      security: []
components:
  schemas:
    AdditiveScore:
      properties:
        outcome_class:
          anyOf:
          - type: string
          - type: 'null'
          title: Outcome Class
          description: With the link `softmax`, the class whose score this is.
        intercept:
          type: number
          title: Intercept
          format: double
        contributions:
          items:
            $ref: '#/components/schemas/Contribution'
          type: array
          title: Contributions
        interactions:
          items:
            $ref: '#/components/schemas/Interaction'
          type: array
          title: Interactions
          default: []
      type: object
      required:
      - intercept
      - contributions
      title: AdditiveScore
      description: The intercept, plus each column's contribution, plus each interaction.
    Agreement:
      properties:
        kendall_w:
          anyOf:
          - type: number
            format: double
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
          title: Verdict
          description: '`as_good` if the interval rules out a loss of more than `margin`. `better` and
            `worse`

            need a difference beyond `margin`, with an interval that excludes 0.'
          $ref: '#/components/schemas/BaselineComparisonVerdict'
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
          format: double
        ci_low:
          type: number
          title: Ci Low
          format: double
        ci_high:
          type: number
          title: Ci High
          format: double
        margin:
          type: number
          title: Margin
          format: double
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
      description: The leading variant that drops columns, against the leading one that uses all.
    BaselineComparisonVerdict:
      title: BaselineComparisonVerdict
      type: string
      enum:
      - better
      - as_good
      - worse
      - unclear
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
        label:
          type: string
          title: Label
          description: The three in words, such as "Logistic regression on the panel".
          default: ''
        selected:
          items:
            type: string
          type: array
          title: Selected
          description: From this method and cut-off, refitted on all rows.
        selected_in_folds:
          additionalProperties:
            type: number
            format: double
          type: object
          title: Selected In Folds
          description: The share of the folds that selected each of those too.
        informative_missing:
          items:
            type: string
          type: array
          title: Informative Missing
          description: Those of `selected` whose being missing tells more than their values do.
        n_features:
          type: number
          title: N Features
          format: double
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
          description: From the first repeat. There is one, or one for each of three or more classes.
        confusion:
          anyOf:
          - $ref: '#/components/schemas/ConfusionMatrix'
          - type: 'null'
        cutoff_curve:
          anyOf:
          - items:
              type: number
              format: double
            type: array
          - type: 'null'
          title: Cutoff Curve
          description: For a cut-off that searches, its score after each step, on all rows.
        risk_threshold:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Risk Threshold
          description: The risk above which a patient is flagged. Null if no single risk decides that.
        subgroups:
          items:
            $ref: '#/components/schemas/GroupPerformance'
          type: array
          title: Subgroups
        sites:
          items:
            $ref: '#/components/schemas/GroupPerformance'
          type: array
          title: Sites
          description: With `leave_out`, the score on each site of the model that was trained on the others.
        new_patients:
          anyOf:
          - $ref: '#/components/schemas/Scored'
          - type: 'null'
          description: With a temporal split that tests on returning patients too, the score without them.
        can_predict:
          type: boolean
          title: Can Predict
          description: Whether the model, refitted on all rows, is stored for `/predict`.
          default: false
        model:
          items:
            $ref: '#/components/schemas/Equation'
          type: array
          title: Model
          description: 'That model, if it adds up columns: one equation, or one for each of three or more
            classes.'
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
          format: double
      title: BorutaOptions
      type: object
    CalibrationBin:
      properties:
        predicted:
          type: number
          title: Predicted
          format: double
        observed:
          type: number
          title: Observed
          format: double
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
        survival_models:
          items:
            $ref: '#/components/schemas/ModelEntry'
          type: array
          title: Survival Models
          description: What it can name for a time to event.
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
      - survival_models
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
          format: double
        standard_error:
          type: number
          title: Standard Error
          format: double
      type: object
      required:
      - column
      - estimate
      - standard_error
      title: Coefficient
    ColumnChange:
      properties:
        column:
          type: string
          title: Column
        kind:
          title: Kind
          $ref: '#/components/schemas/ColumnChangeKind'
        detail:
          type: string
          title: Detail
          description: Completes a sentence that starts with the column's name.
      type: object
      required:
      - column
      - kind
      - detail
      title: ColumnChange
    ColumnChangeKind:
      title: ColumnChangeKind
      type: string
      enum:
      - schema
      - scale
      - levels
      - missing
      - event_rate
      - effect
    ColumnEquation:
      properties:
        column:
          type: string
          title: Column
        coefficient:
          type: number
          title: Coefficient
          description: A number `x` adds `coefficient * x + square * x * x`.
          default: 0.0
          format: double
        square:
          type: number
          title: Square
          default: 0.0
          format: double
        levels:
          additionalProperties:
            type: number
            format: double
          type: object
          title: Levels
          description: What each level of a category adds.
        other_level:
          type: number
          title: Other Level
          description: What any level that is not listed adds.
          default: 0.0
          format: double
        if_missing:
          type: number
          title: If Missing
          description: What a missing value adds, in place of the above.
          default: 0.0
          format: double
      type: object
      required:
      - column
      title: ColumnEquation
      description: What one column adds to the linear predictor, in the column's own units.
    ColumnProfile:
      properties:
        name:
          type: string
          title: Name
        kind:
          title: Kind
          $ref: '#/components/schemas/ColumnProfileKind'
        role:
          title: Role
          $ref: '#/components/schemas/ColumnProfileRole'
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
          format: double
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
          description: The rows of a feature's or the target's commonest levels that at least 5 patients
            share.
        outcome_correlation:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Outcome Correlation
          description: Pearson's r, or for more than two levels or classes its unsigned counterpart.
        higher_level:
          anyOf:
          - type: string
          - type: 'null'
          title: Higher Level
          description: For a column of two levels, the one that a positive correlation goes with.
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
    ColumnProfileKind:
      title: ColumnProfileKind
      type: string
      enum:
      - numeric
      - categorical
      - date
    ColumnProfileRole:
      title: ColumnProfileRole
      type: string
      enum:
      - feature
      - target
      - time
      - entry
      - group
      - strata
      - covariate
      - excluded
      - set_aside
    ColumnSummary:
      properties:
        kind:
          $ref: '#/components/schemas/Kind'
        rows:
          type: integer
          title: Rows
          description: How many rows were summarised, which may be a sample.
        patients:
          type: integer
          title: Patients
        missing:
          type: number
          title: Missing
          description: The share of rows with no value.
          format: double
        levels:
          additionalProperties:
            type: number
            format: double
          type: object
          title: Levels
          description: 'For a category, or a number with at most 10 values: each one''s share of the values.'
        zeros:
          type: number
          title: Zeros
          description: 'For any other number: the share of its values that are 0. The fields below leave
            them out.'
          default: 0
          format: double
        mean:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Mean
        sd:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Sd
        median:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Median
        cuts:
          items:
            type: number
            format: double
          type: array
          title: Cuts
          description: Rounded quantiles.
        below:
          items:
            type: number
            format: double
          type: array
          title: Below
          description: The share of values at or below each cut.
        floor:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Floor
        ceiling:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Ceiling
          description: With `floor`, a wide range that held every value.
      type: object
      required:
      - kind
      - rows
      - patients
      - missing
      title: ColumnSummary
      description: A coarse description of one column. No value in it rests on fewer than 5 patients.
    Comparison:
      properties:
        summary:
          type: string
          title: Summary
        entered:
          items:
            type: string
          type: array
          title: Entered
          description: Columns that only the later job selects.
        left:
          items:
            type: string
          type: array
          title: Left
          description: Columns that only the earlier job selects.
        swapped:
          items:
            $ref: '#/components/schemas/Swap'
          type: array
          title: Swapped
          description: Columns that took the place of a stand-in. That is no news, so they are not listed
            above.
        changes:
          items:
            $ref: '#/components/schemas/ColumnChange'
          type: array
          title: Changes
          description: Each change of the schema, and each change of a figure that is beyond chance.
        notes:
          items:
            type: string
          type: array
          title: Notes
          description: What could not be compared.
      type: object
      required:
      - summary
      - entered
      - left
      - swapped
      - changes
      - notes
      title: Comparison
      description: What changed from an earlier job to a later one.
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
          title: Output
          $ref: '#/components/schemas/ComponentOptionsOutput'
      title: ComponentOptions
      type: object
    ComponentOptionsOutput:
      title: ComponentOptionsOutput
      type: string
      enum:
      - components
      - columns
    Components:
      properties:
        eigenvalues:
          items:
            type: number
            format: double
          type: array
          title: Eigenvalues
          description: The correlation matrix's eigenvalues, largest first, for a scree plot. At most
            200.
        explained:
          items:
            type: number
            format: double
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
            format: double
          type: array
          title: Shares
          description: The share of the total variance that each of `names` accounts for.
        loadings:
          items:
            $ref: '#/components/schemas/Loading'
          type: array
          title: Loadings
          description: The loadings of the best-ranked columns. At most 200.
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
          description: 'Of held-out rows: a row for each true class, and a column for each predicted one.'
      type: object
      required:
      - labels
      - counts
      title: ConfusionMatrix
    Contribution:
      properties:
        column:
          type: string
          title: Column
        reference:
          type: string
          title: Reference
          description: The level, or the typical number, that contributes 0.
          default: ''
        points:
          items:
            $ref: '#/components/schemas/CurvePoint'
          type: array
          title: Points
          description: Joined by straight lines. Two points with one `x` are a step, and the later holds
            at `x`.
          default: []
        slope:
          type: number
          title: Slope
          description: How the value goes on, for each unit of the column, beyond the first and the last
            point.
          default: 0.0
          format: double
        ranges:
          items:
            $ref: '#/components/schemas/RangeValue'
          type: array
          title: Ranges
          description: A number within one of these, ends included, takes its value and not the curve's.
          default: []
        levels:
          items:
            $ref: '#/components/schemas/LevelValue'
          type: array
          title: Levels
          default: []
        other:
          type: number
          title: Other
          description: For a level that is not listed.
          default: 0.0
          format: double
        missing:
          type: number
          title: Missing
          description: For a missing value.
          default: 0.0
          format: double
      type: object
      required:
      - column
      title: Contribution
      description: What one column adds to the score. A number has `points`, and a category has `levels`.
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
          format: double
        first_level:
          anyOf:
          - type: string
          - type: 'null'
          title: First Level
          description: If `first` has two levels, the one that the sign refers to.
        second_level:
          anyOf:
          - type: string
          - type: 'null'
          title: Second Level
          description: If `second` has two levels, the one that the sign refers to.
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
              format: double
            type: array
          type: array
          title: Values
      type: object
      required:
      - names
      - values
      title: CorrelationMap
      description: 'Among the top features: Spearman''s for numbers and flags, unsigned for categories.'
    CurvePoint:
      properties:
        x:
          type: number
          title: X
          format: double
        value:
          type: number
          title: Value
          format: double
      type: object
      required:
      - x
      - value
      title: CurvePoint
    Curves:
      properties:
        label:
          anyOf:
          - type: string
          - type: 'null'
          title: Label
          description: The class, against the rest. Null for a quantity, which has only calibration.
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
          description: Each bin has at least 5 patients with the event, and 5 without.
        decision:
          items:
            $ref: '#/components/schemas/DecisionPoint'
          type: array
          title: Decision
        metrics:
          additionalProperties:
            $ref: '#/components/schemas/Interval'
          type: object
          title: Metrics
          description: With three or more classes, the measures of calibration of this one.
      type: object
      required:
      - label
      - roc
      - precision_recall
      - calibration
      title: Curves
      description: From held-out predictions, in steps of at least 5 patients.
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
    DecisionPoint:
      properties:
        threshold:
          type: number
          title: Threshold
          format: double
        net_benefit:
          type: number
          title: Net Benefit
          description: For each patient, of treating those whose risk is above the threshold.
          format: double
        treat_all:
          type: number
          title: Treat All
          description: The same of treating everyone. Treating no one has a net benefit of 0.
          format: double
      type: object
      required:
      - threshold
      - net_benefit
      - treat_all
      title: DecisionPoint
      description: Net benefit is the true positives less the false ones, weighted by the threshold's
        odds.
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
            format: double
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
          title: Measure
          $ref: '#/components/schemas/EffectMeasure'
        value:
          type: number
          title: Value
          format: double
        ci_low:
          type: number
          title: Ci Low
          format: double
        ci_high:
          type: number
          title: Ci High
          format: double
        contrast:
          type: string
          title: Contrast
          description: 'What is compared, in words: "per 10 higher", or "Yes against No".'
        step:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Step
          description: For a measurement, the rise that the effect is for.
        bound:
          anyOf:
          - $ref: '#/components/schemas/EffectBound'
          - type: 'null'
          title: Bound
          description: 'Set if the exact ratio would reveal a count of under 5 patients. The true one
            is further

            from 1 than `value`, or equal to it.'
      type: object
      required:
      - measure
      - value
      - ci_low
      - ci_high
      - contrast
      title: Effect
      description: The size of a feature's association with the outcome, with its 95% interval.
    EffectBound:
      title: EffectBound
      type: string
      enum:
      - at_least
      - at_most
    EffectMeasure:
      title: EffectMeasure
      type: string
      enum:
      - risk_ratio
      - odds_ratio
      - hazard_ratio
      - mean_difference
    Equation:
      properties:
        label:
          anyOf:
          - type: string
          - type: 'null'
          title: Label
          description: The class that it predicts. Null for a quantity.
        link:
          $ref: '#/components/schemas/Link'
          description: 'The prediction is the predictor `p` itself (`identity`), `1 / (1 + exp(-p))` (`logit`),

            `1 - exp(-exp(p))` (`cloglog`), or `exp(p)` over its sum for all classes (`softmax`).'
        intercept:
          type: number
          title: Intercept
          format: double
        columns:
          items:
            $ref: '#/components/schemas/ColumnEquation'
          type: array
          title: Columns
      type: object
      required:
      - label
      - link
      - intercept
      - columns
      title: Equation
      description: An additive model. Its linear predictor is the intercept plus what each column adds.
    Estimate:
      properties:
        mean:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Mean
        ci_low:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Ci Low
          description: A 95% interval, which allows for the sampling of patients.
        ci_high:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Ci High
        sd:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Sd
          description: Across the folds.
        uncorrected:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Uncorrected
      type: object
      required:
      - mean
      - sd
      - uncorrected
      title: Estimate
      description: A score of the best variant, whose `mean` is corrected for its being the best of many.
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
        labels:
          additionalProperties:
            type: string
          description: 'Short strings for finding the job again, as in `{"month": "2027-01"}`.'
          maxProperties: 32
          title: Labels
          type: object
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
          - $ref: '#/components/schemas/TaskType'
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
        entry:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: 'With `time`: the column of when each row comes under observation, on the same
            scale.'
          title: Entry
        horizon:
          anyOf:
          - exclusiveMinimum: 0
            type: number
            format: double
          - type: 'null'
          default: null
          description: 'With `time`: when risk is judged and predicted. By default near the median follow-up.'
          title: Horizon
        class_order:
          default: []
          description: The labels of an ordered outcome, lowest first. Numbers and usual scales need none.
          items:
            type: string
          title: Class Order
          type: array
        features:
          default: []
          description: The only columns to rank, where `*` stands for any text. By default all.
          items:
            type: string
          title: Features
          type: array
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
          description: How to read the file, where clinrank cannot work it out.
        missing:
          default: available
          description: Use each column's own rows, drop incomplete rows, or fill (categories with the
            mode).
          title: Missing
          $ref: '#/components/schemas/EvaluateRequestMissing'
        max_missing:
          anyOf:
          - maximum: 1
            minimum: 0
            type: number
            format: double
          - type: 'null'
          default: null
          description: The share missing above which a column is set aside.
          title: Max Missing
        group:
          default: []
          description: The patient column, or several that together tell the patient, as a centre and
            an id do.
          items:
            type: string
          title: Group
          type: array
        adjust_for:
          default: []
          description: 'Covariates: rank by what a feature adds beyond them.'
          items:
            type: string
          title: Adjust For
          type: array
        strata:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The column of sites or matched sets. Patients are compared only within one.
          title: Strata
        events:
          anyOf:
          - $ref: '#/components/schemas/Events'
          - type: 'null'
          default: null
          description: Event tables, such as laboratory results and diagnoses, from which to make features.
        methods:
          description: Several methods give a consensus order. By default ["auto"].
          title: Methods
          anyOf:
          - items:
              $ref: '#/components/schemas/EvaluateRequestMethodsItem'
            minItems: 1
            type: array
          - type: 'null'
        options:
          $ref: '#/components/schemas/MethodOptions'
          default: {}
          description: 'Options by method name, as in `{"forest": {"trees": 100}}`.'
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
          title: Balance
          $ref: '#/components/schemas/EvaluateRequestBalance'
        seed:
          default: 0
          description: The seed of every random draw.
          exclusiveMaximum: 2147483648
          minimum: 0
          title: Seed
          type: integer
        cutoffs:
          default:
          - auto
          - 50%
          description: The cut-offs to try with each method. Under the default method, `auto` is the panel.
          items:
            type: string
          minItems: 1
          title: Cutoffs
          type: array
        classifiers:
          description: 'The learners, also for a quantity or a time to event. `auto` is a few quick ones,
            and `all`

            is every one. By default ["auto"].'
          title: Classifiers
          anyOf:
          - items:
              $ref: '#/components/schemas/EvaluateRequestClassifiersItem'
            minItems: 1
            type: array
          - type: 'null'
        validation:
          $ref: '#/components/schemas/Validation'
          default:
            scheme: kfold
            folds: 10
            repeats: 1
            test_size: 0.2
            column: null
          description: 'How the rows are split into training and test rows: by default, into 10 folds.'
        threshold:
          default: prevalence
          description: 'A patient is flagged when the risk is above the event''s share of the training
            rows, or,

            with `native`, by the classifier''s own rule.'
          title: Threshold
          $ref: '#/components/schemas/EvaluateRequestThreshold'
        risk_threshold:
          anyOf:
          - exclusiveMaximum: 1
            exclusiveMinimum: 0
            type: number
            format: double
          - type: 'null'
          default: null
          description: Flag a patient when the risk is above this, such as 0.2. It overrides `threshold`.
          title: Risk Threshold
        subgroups:
          default: []
          description: Columns by whose levels the best variant's performance is also given.
          items:
            type: string
          title: Subgroups
          type: array
        prefer:
          default: fewest_columns
          description: 'Which wins among variants that cannot be told apart: the smallest, or the vote''s
            leader.'
          title: Prefer
          $ref: '#/components/schemas/EvaluateRequestPrefer'
        cluster_on:
          anyOf:
          - $ref: '#/components/schemas/EvaluateRequestClusterOn'
          - type: 'null'
          default: null
          description: 'The metric by which variants are told apart: by default `roc_auc`, `rmse` or

            `concordance`.'
          title: Cluster On
        vote_on:
          description: The metrics of the Borda count, which by default suit the task.
          items:
            $ref: '#/components/schemas/EvaluateRequestVoteOnItem'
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
      not:
        $ref: '#/components/schemas/EvaluateForm'
    EvaluateRequestBalance:
      title: EvaluateRequestBalance
      type: string
      enum:
      - none
      - downsample
    EvaluateRequestClassifiersItem:
      title: EvaluateRequestClassifiersItem
      type: string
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
      - cox
      - penalised_cox
      x-enum-varnames:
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
      - cox
      - penalised_cox
    EvaluateRequestClusterOn:
      title: EvaluateRequestClusterOn
      type: string
      enum:
      - concordance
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
    EvaluateRequestMethodsItem:
      title: EvaluateRequestMethodsItem
      type: string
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
      x-enum-varnames:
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
    EvaluateRequestMissing:
      title: EvaluateRequestMissing
      type: string
      enum:
      - available
      - drop_rows
      - mean
      - median
    EvaluateRequestPrefer:
      title: EvaluateRequestPrefer
      type: string
      enum:
      - fewest_columns
      - vote
    EvaluateRequestThreshold:
      title: EvaluateRequestThreshold
      type: string
      enum:
      - prevalence
      - native
    EvaluateRequestVoteOnItem:
      title: EvaluateRequestVoteOnItem
      type: string
      enum:
      - concordance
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
      x-enum-varnames:
      - concordance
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
        events:
          items:
            $ref: '#/components/schemas/EventCounts'
          type: array
          title: Events
          description: For each event table, where its rows went.
        kind:
          type: string
          const: evaluate
          title: Kind
        missing:
          additionalProperties:
            type: number
            format: double
          type: object
          title: Missing
          description: The share missing of each feature that has missing values.
        validation:
          $ref: '#/components/schemas/Validation'
        folds:
          items:
            $ref: '#/components/schemas/FoldSize'
          type: array
          title: Folds
        horizon:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Horizon
          description: For a time to event, when risk is judged and predicted.
        cluster_on:
          type: string
          title: Cluster On
        vote_on:
          items:
            type: string
          type: array
          title: Vote On
        prefer:
          title: Prefer
          default: vote
          $ref: '#/components/schemas/EvaluateResultPrefer'
        seed:
          type: integer
          title: Seed
        best:
          $ref: '#/components/schemas/BestVariant'
        comparison:
          anyOf:
          - $ref: '#/components/schemas/BaselineComparison'
          - type: 'null'
          description: Null if no variant drops a column, or no baseline ran.
        variants:
          items:
            $ref: '#/components/schemas/Variant'
          type: array
          title: Variants
          description: '`best` and the rest of its cluster, and then the others by `cluster_on`.'
        skipped:
          items:
            $ref: '#/components/schemas/SkippedVariant'
          type: array
          title: Skipped
      type: object
      required:
      - kind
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
    EvaluateResultPrefer:
      title: EvaluateResultPrefer
      type: string
      enum:
      - fewest_columns
      - vote
    EventCounts:
      properties:
        name:
          type: string
          title: Name
        events:
          type: integer
          title: Events
          description: The rows read.
        used:
          type: integer
          title: Used
          description: Events before their patient's last `as_of`, and not too old for the first.
        later:
          type: integer
          title: Later
          description: Left out, as they were not before any `as_of` of their patient.
        earlier:
          type: integer
          title: Earlier
          description: Left out, as they were older than the longest window of any of their patient's
            rows.
        unmatched:
          type: integer
          title: Unmatched
          description: Left out, as their patient is not in the job's own table.
        incomplete:
          type: integer
          title: Incomplete
          description: Left out, as they have no time or no code.
        features:
          type: integer
          title: Features
        sha256:
          anyOf:
          - type: string
          - type: 'null'
          title: Sha256
          description: Of the table's bytes; null for a data frame.
      type: object
      required:
      - name
      - events
      - used
      - later
      - earlier
      - unmatched
      - incomplete
      - features
      title: EventCounts
      description: Where the rows of one event table went.
    EventTable:
      additionalProperties: false
      description: A long table with one row for each event. Its column names default to those of MEDS.
      properties:
        name:
          description: The start of its features' names, as in `labs.creatinine.last_2d`.
          pattern: ^[\w\-]{1,40}$
          title: Name
          type: string
        dataset_id:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The stored dataset that holds the table.
          title: Dataset Id
        patient:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The patient column, if it is not named as in the job's own table.
          title: Patient
        time:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The column that says when the event became known; by default `time`.
          title: Time
        code:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The column that says what happened; by default `code`.
          title: Code
        value:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The column of measured values; by default `numeric_value`, if there is one.
          title: Value
        unit:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The column of their units; by default `unit`, if there is one.
          title: Unit
        windows:
          anyOf:
          - items:
              pattern: ^([1-9]\d{0,3}[hdw]|[1-9]\d?y|all)$
              type: string
            maxItems: 8
            minItems: 1
            type: array
          - type: 'null'
          default: null
          description: Windows for this table alone.
          title: Windows
        counts:
          default: false
          description: True to count each code's events, and not only flag whether there was one.
          title: Counts
          type: boolean
        static:
          default: false
          description: True if events without a time were always known, as sex is in MEDS. Else they are
            skipped.
          title: Static
          type: boolean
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
      required:
      - name
      title: EventTable
      type: object
    Events:
      additionalProperties: false
      description: Event tables from which to make features. Only events strictly before `as_of` count.
      properties:
        patient:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The patient column of the job's own table; by default `subject_id`.
          title: Patient
        as_of:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: Its column with the moment of each prediction; by default `prediction_time`.
          title: As Of
        windows:
          default:
          - all
          description: 'How far to look back, in hours, days, weeks or years: `6h`, `2d`, `4w`, `1y`,
            or `all`.'
          items:
            pattern: ^([1-9]\d{0,3}[hdw]|[1-9]\d?y|all)$
            type: string
          maxItems: 8
          minItems: 1
          title: Windows
          type: array
        tables:
          items:
            $ref: '#/components/schemas/EventTable'
          maxItems: 20
          minItems: 1
          title: Tables
          type: array
      required:
      - tables
      title: Events
      type: object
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
          title: Output
          $ref: '#/components/schemas/FactorOptionsOutput'
        rotation:
          default: varimax
          description: Changes the loadings and the factors, but not the ranking.
          title: Rotation
          $ref: '#/components/schemas/FactorOptionsRotation'
      title: FactorOptions
      type: object
    FactorOptionsOutput:
      title: FactorOptionsOutput
      type: string
      enum:
      - components
      - columns
    FactorOptionsRotation:
      title: FactorOptionsRotation
      type: string
      enum:
      - varimax
      - none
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
          format: double
        scores:
          additionalProperties:
            $ref: '#/components/schemas/Score'
          type: object
          title: Scores
        direction:
          anyOf:
          - $ref: '#/components/schemas/FeatureDirection'
          - type: 'null'
          title: Direction
          description: Where the outcome goes as the feature rises; `varies` is by level, or by being
            missing.
        effect:
          anyOf:
          - $ref: '#/components/schemas/Effect'
          - type: 'null'
        missing_effect:
          anyOf:
          - $ref: '#/components/schemas/Effect'
          - type: 'null'
          description: The effect of lacking a value, where that clearly matters.
        shape:
          anyOf:
          - items:
              $ref: '#/components/schemas/ShapeBin'
            type: array
          - type: 'null'
          title: Shape
        by_outcome:
          anyOf:
          - items:
              $ref: '#/components/schemas/OutcomeGroup'
            type: array
          - type: 'null'
          title: By Outcome
          description: The feature in all rows and in each class, for a paper's table of patients.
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
        role:
          anyOf:
          - $ref: '#/components/schemas/FeatureRole'
          - type: 'null'
          title: Role
          description: The column's part in the panel. Only the default method gives a panel.
        probability:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Probability
          description: 'For a column of the panel or a stand-in: how sure it is that it adds beyond the
            others.'
        group_probability:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Group Probability
          description: 'For a core column: how sure it is that this column or one of its stand-ins adds.'
        adjusted_effect:
          anyOf:
          - $ref: '#/components/schemas/Effect'
          - type: 'null'
          description: 'For a core column: its effect in the panel''s model. The interval follows selection.'
        reversal:
          anyOf:
          - type: string
          - type: 'null'
          title: Reversal
          description: Says so, if the column's effect in the panel is opposite to its effect alone.
        stand_ins:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
          title: Stand Ins
          description: 'For a core column: those that could replace it, the likeliest first.'
        stands_in_for:
          anyOf:
          - type: string
          - type: 'null'
          title: Stands In For
      type: object
      required:
      - name
      - rank
      - selected
      - kind
      - missing
      - scores
      title: Feature
    FeatureDirection:
      title: FeatureDirection
      type: string
      enum:
      - higher
      - lower
      - u_shaped
      - inverted_u
      - varies
      - unclear
    FeatureRole:
      title: FeatureRole
      type: string
      enum:
      - core
      - support
      - stand_in
      - redundant
      - unrelated
    FeatureStability:
      properties:
        frequency:
          type: number
          title: Frequency
          description: The share of half-samples in which the feature was selected.
          format: double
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
          format: double
      title: ForestOptions
      type: object
    GainOptions:
      additionalProperties: false
      properties:
        gaps:
          default: shared
          description: Share each class's gaps among the bins by their sizes, or make the gaps a bin.
          title: Gaps
          $ref: '#/components/schemas/GainOptionsGaps'
      title: GainOptions
      type: object
    GainOptionsGaps:
      title: GainOptionsGaps
      type: string
      enum:
      - shared
      - level
    GroupPerformance:
      properties:
        rows:
          type: integer
          title: Rows
        events:
          anyOf:
          - type: integer
          - type: 'null'
          title: Events
          description: 'For a time to event, those by the horizon. Null unless the outcome is one event
            that at

            least 5 patients have and 5 lack.'
        metrics:
          additionalProperties:
            $ref: '#/components/schemas/Interval'
          type: object
          title: Metrics
          description: Empty if fewer than 5 patients have the event, or lack it.
        column:
          type: string
          title: Column
        level:
          type: string
          title: Level
          description: A level, a range of numbers, `(missing)`, or `(other)` for small levels together.
      type: object
      required:
      - rows
      - events
      - metrics
      - column
      - level
      title: GroupPerformance
    Health:
      properties:
        status:
          type: string
          const: ok
          title: Status
          default: ok
      type: object
      title: Health
    Interaction:
      properties:
        coefficient:
          type: number
          title: Coefficient
          format: double
        first:
          $ref: '#/components/schemas/Contribution'
        second:
          $ref: '#/components/schemas/Contribution'
      type: object
      required:
      - coefficient
      - first
      - second
      title: Interaction
      description: Adds `coefficient` times the product of its two factors to the score.
    Interval:
      properties:
        mean:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Mean
        ci_low:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Ci Low
          description: A 95% interval, which allows for the sampling of patients.
        ci_high:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Ci High
      type: object
      required:
      - mean
      title: Interval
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
          description: When the job's output table is erased.
        dataset_id:
          anyOf:
          - type: string
          - type: 'null'
          title: Dataset Id
        file_name:
          anyOf:
          - type: string
          - type: 'null'
          title: File Name
          description: The name under which the job's table was uploaded.
        labels:
          additionalProperties:
            type: string
          type: object
          title: Labels
        spec:
          additionalProperties: true
          type: object
          title: Spec
          description: With the defaults filled in.
        error:
          anyOf:
          - $ref: '#/components/schemas/JobError'
          - type: 'null'
        links:
          $ref: '#/components/schemas/JobLinks'
        result:
          $ref: '#/components/schemas/JobResult'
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
      - file_name
      - labels
      - spec
      - error
      - links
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
          x-codes:
            missing_field: A required field is absent.
            invalid_spec: A field has a value that cannot be used, or two fields contradict each other.
            unknown_field: The spec has no field of that name.
            unknown_column: The table has no column of that name.
            unknown_label: '`positive` or `negative` names a label that the outcome never holds.'
            unknown_method: There is no such method. `GET /methods` lists them.
            unknown_cutoff: There is no such cut-off.
            unknown_classifier: There is no such classifier.
            unknown_metric: There is no such metric.
            unknown_sheet: The workbook has no such sheet.
            unsupported_outcome: A method, model or metric does not take this kind of outcome.
            unsupported_adjustment: A method cannot use `adjust_for`, `strata` or `entry`.
            no_p_values: The cut-off `fdr` needs a method that gives p-values.
            no_panel: The cut-off `core` needs the default method, used alone.
            file_not_found: The file does not exist, or the storage has lost it.
            empty_file: The file has no bytes.
            empty_table: The file has no data rows.
            unsupported_format: The format cannot be read, or the file holds several tables.
            unreadable_file: The file is damaged, cut short or encrypted.
            wrong_encoding: The text is not in the expected encoding. Set `read.encoding`.
            unknown_separator: The file seems to have one column. Set `read.separator`.
            no_header: The first row looks like data. Set `read.header` or `read.header_row`.
            ragged_row: A line has too few or too many fields. Mend the line that is named.
            unclosed_quote: A quote is opened and never closed. Mend the line that is named.
            duplicate_column: Two different columns have one name. Rename one, or `exclude` the name.
            reordered_header: Exports with different column orders were pasted together.
            ambiguous_sheet: Several sheets could be the table. Set `read.sheet`.
            stray_cell: A cell lies far outside the sheet's table. Delete it.
            unsaved_formulas: Formulas were saved without their results. Open the workbook and save it
              again.
            invalid_json: The JSON is malformed, or is not a table.
            ambiguous_number: A comma or point could mark decimals or thousands. Set `read.decimal`.
            ambiguous_date: The day or the month could come first. Set `read.day_first`.
            not_numeric: A column that must hold numbers does not.
            long_table: The table has one row for each code and value. Give it under `events`.
            no_outcome: The outcome has no values.
            one_class: The outcome has only one value.
            constant_target: The outcome does not vary among the rows that are compared.
            identifier_target: The outcome looks like an identifier or free text.
            unsuitable_target: The outcome or its time does not suit the task.
            ambiguous_event: The outcome's name does not tell which label is the event. Set `positive`.
            no_features: Every column was set aside. `include` restores one.
            no_complete_rows: Every row lacks a value that is needed.
            invalid_events: An event table's column holds the wrong kind of value.
            missing_events: The fitted job needs an event table that was not given.
            no_matching_patients: No patient of an event table is in the job's table. Keys match as exact
              text.
            not_a_time: A column that must hold dates or times does not.
            mixed_time_zones: Some times have a zone and others have none.
            not_sortable: A temporal split needs a column of dates or numbers.
            too_few_events: A class has too few patients for these folds. Use fewer folds, or merge classes.
            too_few_rows: The table has too few patients for these folds.
            too_few_dates: A temporal split needs at least two different dates.
            too_few_sites: '`leave_out` needs at least two sites that are large enough to test on.'
            invalid_horizon: Too few patients had the event by the `horizon`, or were followed that long.
            no_model_fitted: Every variant failed. The detail gives the first reason.
            no_selection: The job that was named is not a ranking or an evaluation.
            nothing_selected: The job that was named selected no column.
            no_model: The job that was named has no model to predict with.
            model_not_stored: The chosen learner cannot be stored. The detail names those that can.
            invalid_model: The file is not a fitted job.
            later_model: A later version of clinrank saved the fitted job.
            data_drift: A column differs from the fitted table's. Mend the extract, or set `on_drift`
              to `warn`.
            not_comparable: Only rankings and evaluations can be compared.
            too_many_rows: The table has more rows than the limit.
            too_many_columns: The table has more columns than the limit.
            cell_too_long: A cell is longer than the limit.
            unpacked_too_large: A compressed file unpacks to more than the limit.
            too_many_variants: The evaluation's grid is larger than the limit.
            too_many_groups: A column of sites or subgroups has too many levels.
            too_costly: A method or model would take far too long. The detail names a quicker one.
            too_large: A method needs a dense table, which would not fit in memory.
            time_limit: The job ran for longer than the limit.
            memory_limit: The job needed more memory than the limit.
            upload_too_large: The upload is larger than the limit.
            json_too_large: The JSON body is larger than the limit. Send a file instead.
            spec_too_large: The spec is larger than the limit.
            json_too_deep: The JSON is nested deeper than the limit.
            too_many_requests: The tenant sent too many requests. Retry after `Retry-After` seconds.
            too_many_queued_jobs: The tenant has too many waiting jobs. Retry after `Retry-After` seconds.
            unauthorized: The key is missing, wrong or revoked.
            forbidden: The key's role does not allow this.
            cross_site_request: A page's form is out of date, or came from another site.
            not_found: There is no such route.
            method_not_allowed: The route does not take this HTTP method.
            job_not_found: There is no such job, or it is another tenant's.
            dataset_not_found: There is no such dataset, or it is another tenant's.
            table_erased: A table that was uploaded on the pages has been erased. Upload it again.
            invalid_parameter: A parameter of the query is unknown, repeated or not valid.
            unsupported_media_type: The body is neither a form nor JSON.
            invalid_form: The multipart form is malformed.
            repeated_field: A field of the form was sent twice.
            invalid_rows: '`rows` is not a list of objects.'
            missing_table: The request has no `file`, `dataset_id` or `rows`.
            two_tables: The request has more than one of `file`, `dataset_id` and `rows`.
            upload_stalled: The upload paused for too long. Retry.
            upload_dropped: The connection closed during the upload. Retry.
            idempotency_key_reused: The `Idempotency-Key` was used with other data or another spec.
            no_result: The job has not succeeded.
            no_output: This kind of job writes no table.
            output_expired: The job's output table has been erased. Run the job again.
            dataset_in_use: A queued or running job uses the dataset.
            database_unavailable: The database cannot be reached. Retry after `Retry-After` seconds.
            storage_unavailable: The file storage cannot be reached. Retry after `Retry-After` seconds.
            broker_unavailable: Redis cannot be reached.
            renderer_unavailable: The process that makes reports was lost. Retry.
            storage_full: The storage has no room left.
            worker_lost: The job's process was lost on each of three attempts.
            internal_error: A bug. The service's log has the stack trace.
            invalid_output: A file to write is an input of the command, or cannot be written.
            invalid_setting: A `CLINRANK_` variable has a value that cannot be used.
            invalid_tls: The TLS certificate or its key cannot be loaded.
            cannot_listen: The port is in use, or not allowed.
            no_broker: A worker needs `CLINRANK_BROKER_URL`.
            shared_data_dir: The data folder is one that all users share.
            old_sqlite: This system's SQLite is too old. The detail says what to use instead.
            newer_schema: A later version of clinrank wrote the database.
            database_in_use: Another program has tables of the same names in the database.
            invalid_name: A key's or tenant's name has characters that are not allowed.
            key_exists: The tenant already has a key of that name.
            key_not_found: There is no such key.
            ambiguous_key: Several tenants have a key of that name. Give `--tenant`.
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
      - predict
      title: JobKind
    JobLinks:
      properties:
        job:
          type: string
          title: Job
        report:
          anyOf:
          - type: string
          - type: 'null'
          title: Report
        result_csv:
          anyOf:
          - type: string
          - type: 'null'
          title: Result Csv
        output:
          anyOf:
          - type: string
          - type: 'null'
          title: Output
      type: object
      required:
      - job
      - report
      - result_csv
      - output
      title: JobLinks
      description: Paths on this service. Each is null while there is nothing to get there.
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
          format: double
        stage:
          type: string
          title: Stage
      type: object
      required:
      - fraction
      - stage
      title: JobProgress
    JobResult:
      oneOf:
      - $ref: '#/components/schemas/RankResult'
      - $ref: '#/components/schemas/EvaluateResult'
      - $ref: '#/components/schemas/ProfileResult'
      - $ref: '#/components/schemas/TransformResult'
      - $ref: '#/components/schemas/PredictResult'
      - type: 'null'
      discriminator:
        propertyName: kind
        mapping:
          evaluate: '#/components/schemas/EvaluateResult'
          predict: '#/components/schemas/PredictResult'
          profile: '#/components/schemas/ProfileResult'
          rank: '#/components/schemas/RankResult'
          transform: '#/components/schemas/TransformResult'
      title: JobResult
      properties:
        kind:
          $ref: '#/components/schemas/JobKind'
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
          description: When the job's output table is erased.
        dataset_id:
          anyOf:
          - type: string
          - type: 'null'
          title: Dataset Id
        file_name:
          anyOf:
          - type: string
          - type: 'null'
          title: File Name
          description: The name under which the job's table was uploaded.
        labels:
          additionalProperties:
            type: string
          type: object
          title: Labels
        spec:
          additionalProperties: true
          type: object
          title: Spec
          description: With the defaults filled in.
        error:
          anyOf:
          - $ref: '#/components/schemas/JobError'
          - type: 'null'
        links:
          $ref: '#/components/schemas/JobLinks'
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
      - file_name
      - labels
      - spec
      - error
      - links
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
            format: double
          - type: 'null'
          default: null
          description: 'The weight of the standardised coefficients against the mean loss. By default,
            the one on

            the path whose columns, refitted without it, have the lowest BIC. On a wide table it is lower

            if that is expected to predict clearly better.'
          title: Penalty
      title: LassoOptions
      type: object
    LevelCount:
      properties:
        label:
          type: string
          title: Label
        rows:
          anyOf:
          - type: integer
          - type: 'null'
          title: Rows
          description: Null if under 5 patients have this level and this outcome, or if it would reveal
            that.
        approximate:
          type: boolean
          title: Approximate
          description: True if `rows` is off by a few, so that subtraction cannot reveal a null count.
          default: false
      type: object
      required:
      - label
      - rows
      title: LevelCount
    LevelValue:
      properties:
        level:
          type: string
          title: Level
        value:
          type: number
          title: Value
          format: double
      type: object
      required:
      - level
      - value
      title: LevelValue
    Link:
      type: string
      enum:
      - identity
      - logit
      - softmax
      - cloglog
      title: Link
      description: The scale on which a model adds up its terms.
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
            format: double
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
          title: Gaps
          description: Whether it skips missing values, fills them, or has its own rule for them.
          $ref: '#/components/schemas/MethodEntryGaps'
        adjusts:
          type: boolean
          title: Adjusts
          description: Whether it takes `adjust_for`, `strata` and `entry`.
        cannot_stratify:
          items:
            $ref: '#/components/schemas/Target'
          type: array
          title: Cannot Stratify
          description: The outcomes for which it nevertheless refuses `strata`.
        takes_sparse_flags:
          type: boolean
          title: Takes Sparse Flags
          description: False if it needs every flag as a number, and so refuses a very large table of
            them.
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
      - cannot_stratify
      - takes_sparse_flags
      - ignores_outcome
      - options
      title: MethodEntry
    MethodEntryGaps:
      title: MethodEntryGaps
      type: string
      enum:
      - available
      - filled
      - modelled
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
            $ref: '#/components/schemas/TaskType'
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
            format: double
          - type: 'null'
          title: Mean
        ci_low:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Ci Low
          description: A 95% interval, which allows for the sampling of patients.
        ci_high:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Ci High
        sd:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Sd
          description: Across the folds; null with a single split.
        folds:
          items:
            anyOf:
            - type: number
              format: double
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
          title: Measure
          $ref: '#/components/schemas/MrmrOptionsMeasure'
      title: MrmrOptions
      type: object
    MrmrOptionsMeasure:
      title: MrmrOptionsMeasure
      type: string
      enum:
      - information
      - correlation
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
          x-codes:
            skipped_lines: Titles, totals or other lines that are not data were skipped.
            encoding: The file was read as Windows-1252. If names look garbled, set `read.encoding`.
            sheet: Only one of the workbook's sheets was read.
            column_renamed: A name in the spec was matched to a column that differs in case or blanks.
            repeated_column: A column that repeats another exactly was ignored.
            spare_separator: A column with neither a name nor a value was ignored.
            rare_keys: JSON keys that too few rows share were ignored.
            censored_values: Values such as `<0.01` or `85+` were read at their limit.
            decimal_comma: Commas were read as decimal marks.
            thousands_marks: Marks between thousands were ignored.
            units: The unit or label beside each number was ignored.
            missing_words: Words such as `not done` among numbers were read as missing.
            infinite_values: Infinite values were read as missing.
            unreadable_values: Cells that cannot be read like the rest of their column were taken as missing.
            sentinel_values: Codes such as 999 were read as missing. If they are real, set `missing_values`.
            possible_sentinel: Values that may be codes were kept, as a level of their own.
            heaped_values: A heap of one value, far from the others, is a level of its own beside the
              trend.
            possible_zero_code: Zeros that the measurement cannot take were kept.
            mixed_units: A column that the spec asks for seems to be in two units.
            merged_labels: Labels that differ only in case, blanks or spelling were merged.
            coded_categories: A column's numbers were read as categories. `numeric` overrides that.
            ticks: One value and blanks were read as a flag.
            listed_codes: Lists in cells were read as one flag for each common code.
            unusable_column: A column was set aside, but may be worth mending. See `set_aside`.
            unused_feature: An entry of `features` matches no column.
            leakage: A column is so close to the outcome that it may follow from it. If so, `exclude`
              it.
            correlations_limited: The profile's correlations cover only some of the columns.
            positive_guessed: The event's label was guessed. `positive` sets it.
            unused_label: '`positive` or `negative` lists a label that the outcome never holds.'
            numbers_as_classes: The outcome's numbers were read as classes. `task` overrides that.
            missing_outcome: Rows have no outcome, and were dropped or not validated.
            unknown_outcome: Rows with an outcome such as `Unknown` were dropped.
            stray_outcome: Rows with a label that is neither of the outcome's two were dropped.
            competing_events: Other events count as censored, so hazards are cause-specific.
            impossible_time: Rows whose follow-up is negative, or ends before it begins, were dropped.
            entry_guessed: A column was taken as the time at which each row comes under observation.
            incomplete_rows: Rows that lack a covariate or another needed value were dropped.
            rare_classes: A class has very few rows.
            too_few_events: There are too few events for a firm answer.
            duplicate_rows: Some rows repeat an earlier row exactly.
            repeated_patients: Some patients have several rows. `group` names the patient column.
            ids_restart: The same ids occur in several sites.
            group_is_strata: '`group` has a few large levels, like sites. Use `strata` instead.'
            carried_values: A patient's baseline values were copied to their other rows.
            unfilled_form: The checkboxes of a form that was never filled in were read as missing.
            long_table: The table has one row for each code and value. Give it under `events`.
            events: Says how many events were used, and how many came too late.
            events_left_out: Events without a time, a code or a readable value were not used.
            events_flagged_only: Some codes got only a flag, since their values would not fit in memory.
            no_events_used: No event of a table lies in any window. Check its keys and times.
            nothing_selected: No column passed the cut-off.
            stability_unavailable: Half of the patients are too few to measure stability on.
            p_values_by_patient: A method's p-values come from one row of each patient.
            ignores_outcome: The method does not look at the outcome.
            penalised_fit: The model could not be fitted plainly, so a penalty was added.
            median_cut: A ratio's column was cut at its median, as the midrange left too few on one side.
            zero_cell_corrected: A ratio had a cell of zero, so 0.5 was added to each cell.
            backward_from_forward: '`backward` started from the columns that `forward` takes.'
            no_better_than_chance: No model is shown to beat guessing.
            poorly_calibrated: The chosen model's predictions should not be taken at face value.
            unseen_levels: The new table has levels that were rare or absent in the fitted one.
            population_shift: A column has shifted, by no more than other patients could explain.
            data_drift: A column differs from the fitted table's, and `on_drift` is `warn`.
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
    OutcomeGroup:
      properties:
        outcome:
          anyOf:
          - type: string
          - type: 'null'
          title: Outcome
          description: The class, or "event" or "no event" for a time to event. Null stands for all rows.
        rows:
          type: integer
          title: Rows
        levels:
          items:
            $ref: '#/components/schemas/LevelCount'
          type: array
          title: Levels
          description: The rows of each level of a category or flag, and those that are missing or in
            a heap.
          default: []
        mean:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Mean
          description: This and the figures below are for a measurement, rounded to a hundredth of its
            spread.
        sd:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Sd
        lower_quartile:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Lower Quartile
        median:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Median
        upper_quartile:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Upper Quartile
      type: object
      required:
      - outcome
      - rows
      title: OutcomeGroup
      description: 'A feature among the rows of one outcome: a cell of a paper''s table of patients.'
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
            format: double
          - type: 'null'
          title: Spearman
      type: object
      required:
      - first
      - second
      - spearman
      title: PairAgreement
    Panel:
      properties:
        summary:
          type: string
          title: Summary
          description: The answer in one or two sentences.
        core:
          items:
            type: string
          type: array
          title: Core
        support:
          items:
            type: string
          type: array
          title: Support
        metric:
          title: Metric
          $ref: '#/components/schemas/PanelMetric'
        score:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Score
          description: The panel's `metric` on held-out patients. Null if there are too few to hold any
            out.
        score_of_all:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Score Of All
          description: The same for a ridge regression on all columns.
        curve:
          items:
            $ref: '#/components/schemas/PanelCurvePoint'
          type: array
          title: Curve
          description: The score as the panel grows, from no columns. The last point is all columns.
          default: []
        folds:
          type: integer
          title: Folds
          description: How many fifths of the patients were held out in turn. A large table needs fewer
            than 5.
          default: 0
        optimistic:
          type: boolean
          title: Optimistic
          description: True if the core was chosen once, on all patients, and not again inside each fold.
          default: false
        notes:
          items:
            type: string
          type: array
          title: Notes
          description: What a reader should know, such as that the intervals follow selection.
          default: []
        model:
          $ref: '#/components/schemas/PanelModel'
      type: object
      required:
      - summary
      - core
      - support
      - metric
      - model
      title: Panel
      description: The few columns that are needed, their model, and how well it predicts.
    PanelCurvePoint:
      properties:
        size:
          type: integer
          title: Size
          description: How many columns the model has.
        score:
          type: number
          title: Score
          description: The `metric` on held-out patients.
          format: double
      type: object
      required:
      - size
      - score
      title: PanelCurvePoint
    PanelMetric:
      title: PanelMetric
      type: string
      enum:
      - roc_auc
      - r2
      - concordance
    PanelModel:
      properties:
        version:
          type: integer
          title: Version
          default: 1
        link:
          title: Link
          description: 'How a score becomes a prediction. `logistic`: the risk is 1 / (1 + exp(-score)).

            `softmax`: a class''s risk is exp(its score) over the sum for all classes.

            `cumulative_logistic`: the risk of a class above the k-th is 1 / (1 + exp(thresholds[k] -

            score)). `identity`: the score is the prediction. `log`: the prediction is exp(score). `cox`:

            the risk of the event by `horizon` is 1 - exp(-exp(score)).'
          $ref: '#/components/schemas/PanelModelLink'
        scores:
          items:
            $ref: '#/components/schemas/AdditiveScore'
          type: array
          title: Scores
          description: One, or with the link `softmax` one for each class.
        classes:
          items:
            type: string
          type: array
          title: Classes
          description: The outcome's classes. Of two, the second is the event.
          default: []
        thresholds:
          items:
            type: number
            format: double
          type: array
          title: Thresholds
          default: []
        horizon:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Horizon
      type: object
      required:
      - link
      - scores
      title: PanelModel
      description: An additive model of the panel's columns and of any `adjust_for` columns.
    PanelModelLink:
      title: PanelModelLink
      type: string
      enum:
      - logistic
      - softmax
      - cumulative_logistic
      - identity
      - log
      - cox
    PrecisionRecallPoint:
      properties:
        recall:
          type: number
          title: Recall
          format: double
        precision:
          type: number
          title: Precision
          format: double
      type: object
      required:
      - recall
      - precision
      title: PrecisionRecallPoint
    PredictForm:
      title: PredictForm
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
          description: The succeeded rank or evaluate job that is applied to the table.
        spec:
          type: string
          description: The other fields of PredictRequest, as a JSON object.
          examples:
          - '{}'
    PredictRequest:
      additionalProperties: false
      properties:
        labels:
          additionalProperties:
            type: string
          description: 'Short strings for finding the job again, as in `{"month": "2027-01"}`.'
          maxProperties: 32
          title: Labels
          type: object
        format:
          default: csv
          description: The output's format. Parquet is far smaller for flags.
          title: Format
          $ref: '#/components/schemas/PredictRequestFormat'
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
        on_drift:
          default: fail
          description: What to do if a column no longer looks as it did in the fitted table.
          title: On Drift
          $ref: '#/components/schemas/PredictRequestOnDrift'
        events:
          anyOf:
          - $ref: '#/components/schemas/Events'
          - type: 'null'
          default: null
          description: The new patients' event tables, each with the name that it had in the fitted job.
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
          description: The succeeded rank or evaluate job that is applied to the table.
          title: Job Id
          type: string
      required:
      - job_id
      title: PredictRequest
      type: object
      not:
        $ref: '#/components/schemas/PredictForm'
    PredictRequestFormat:
      title: PredictRequestFormat
      type: string
      enum:
      - csv
      - parquet
    PredictRequestOnDrift:
      title: PredictRequestOnDrift
      type: string
      enum:
      - fail
      - warn
    PredictResult:
      properties:
        rows:
          type: integer
          title: Rows
        columns:
          items:
            type: string
          type: array
          title: Columns
        format:
          title: Format
          $ref: '#/components/schemas/PredictResultFormat'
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
          description: Such as drift, unreadable cells, and levels that the fitted table did not have.
        events:
          items:
            $ref: '#/components/schemas/EventCounts'
          type: array
          title: Events
          description: Where the rows of each event table went.
        kind:
          type: string
          const: predict
          title: Kind
        model:
          type: string
          title: Model
          description: '`panel`, or the learner that the evaluation chose.'
        predictors:
          items:
            type: string
          type: array
          title: Predictors
          description: The columns that the model reads.
        target:
          type: string
          title: Target
        task:
          $ref: '#/components/schemas/TaskType'
        classes:
          items:
            type: string
          type: array
          title: Classes
          description: The outcome's classes. Of two, `risk` is that of the second.
        horizon:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Horizon
          description: For a time to event, the time by which `risk` is the risk of the event.
        rows_validated:
          type: integer
          title: Rows Validated
          description: The rows that have an outcome. The fields below are empty without any.
          default: 0
        events_validated:
          anyOf:
          - type: integer
          - type: 'null'
          title: Events Validated
          description: How many of them had the event. Null unless at least 5 patients have it and 5 lack
            it.
        metrics:
          additionalProperties:
            $ref: '#/components/schemas/Interval'
          type: object
          title: Metrics
          description: Discrimination and calibration on those rows, each with its 95% interval.
        curves:
          items:
            $ref: '#/components/schemas/Curves'
          type: array
          title: Curves
        confusion:
          anyOf:
          - $ref: '#/components/schemas/ConfusionMatrix'
          - type: 'null'
      type: object
      required:
      - kind
      - rows
      - columns
      - format
      - sha256
      - model
      - predictors
      - target
      - task
      title: PredictResult
    PredictResultFormat:
      title: PredictResultFormat
      type: string
      enum:
      - csv
      - parquet
    Problem:
      description: An error, as RFC 9457 lays it out.
      properties:
        type:
          default: about:blank
          title: Type
          type: string
        title:
          title: Title
          type: string
        status:
          title: Status
          type: integer
        code:
          description: Stable, for programs.
          title: Code
          type: string
          x-codes:
            missing_field: A required field is absent.
            invalid_spec: A field has a value that cannot be used, or two fields contradict each other.
            unknown_field: The spec has no field of that name.
            unknown_column: The table has no column of that name.
            unknown_label: '`positive` or `negative` names a label that the outcome never holds.'
            unknown_method: There is no such method. `GET /methods` lists them.
            unknown_cutoff: There is no such cut-off.
            unknown_classifier: There is no such classifier.
            unknown_metric: There is no such metric.
            unknown_sheet: The workbook has no such sheet.
            unsupported_outcome: A method, model or metric does not take this kind of outcome.
            unsupported_adjustment: A method cannot use `adjust_for`, `strata` or `entry`.
            no_p_values: The cut-off `fdr` needs a method that gives p-values.
            no_panel: The cut-off `core` needs the default method, used alone.
            file_not_found: The file does not exist, or the storage has lost it.
            empty_file: The file has no bytes.
            empty_table: The file has no data rows.
            unsupported_format: The format cannot be read, or the file holds several tables.
            unreadable_file: The file is damaged, cut short or encrypted.
            wrong_encoding: The text is not in the expected encoding. Set `read.encoding`.
            unknown_separator: The file seems to have one column. Set `read.separator`.
            no_header: The first row looks like data. Set `read.header` or `read.header_row`.
            ragged_row: A line has too few or too many fields. Mend the line that is named.
            unclosed_quote: A quote is opened and never closed. Mend the line that is named.
            duplicate_column: Two different columns have one name. Rename one, or `exclude` the name.
            reordered_header: Exports with different column orders were pasted together.
            ambiguous_sheet: Several sheets could be the table. Set `read.sheet`.
            stray_cell: A cell lies far outside the sheet's table. Delete it.
            unsaved_formulas: Formulas were saved without their results. Open the workbook and save it
              again.
            invalid_json: The JSON is malformed, or is not a table.
            ambiguous_number: A comma or point could mark decimals or thousands. Set `read.decimal`.
            ambiguous_date: The day or the month could come first. Set `read.day_first`.
            not_numeric: A column that must hold numbers does not.
            long_table: The table has one row for each code and value. Give it under `events`.
            no_outcome: The outcome has no values.
            one_class: The outcome has only one value.
            constant_target: The outcome does not vary among the rows that are compared.
            identifier_target: The outcome looks like an identifier or free text.
            unsuitable_target: The outcome or its time does not suit the task.
            ambiguous_event: The outcome's name does not tell which label is the event. Set `positive`.
            no_features: Every column was set aside. `include` restores one.
            no_complete_rows: Every row lacks a value that is needed.
            invalid_events: An event table's column holds the wrong kind of value.
            missing_events: The fitted job needs an event table that was not given.
            no_matching_patients: No patient of an event table is in the job's table. Keys match as exact
              text.
            not_a_time: A column that must hold dates or times does not.
            mixed_time_zones: Some times have a zone and others have none.
            not_sortable: A temporal split needs a column of dates or numbers.
            too_few_events: A class has too few patients for these folds. Use fewer folds, or merge classes.
            too_few_rows: The table has too few patients for these folds.
            too_few_dates: A temporal split needs at least two different dates.
            too_few_sites: '`leave_out` needs at least two sites that are large enough to test on.'
            invalid_horizon: Too few patients had the event by the `horizon`, or were followed that long.
            no_model_fitted: Every variant failed. The detail gives the first reason.
            no_selection: The job that was named is not a ranking or an evaluation.
            nothing_selected: The job that was named selected no column.
            no_model: The job that was named has no model to predict with.
            model_not_stored: The chosen learner cannot be stored. The detail names those that can.
            invalid_model: The file is not a fitted job.
            later_model: A later version of clinrank saved the fitted job.
            data_drift: A column differs from the fitted table's. Mend the extract, or set `on_drift`
              to `warn`.
            not_comparable: Only rankings and evaluations can be compared.
            too_many_rows: The table has more rows than the limit.
            too_many_columns: The table has more columns than the limit.
            cell_too_long: A cell is longer than the limit.
            unpacked_too_large: A compressed file unpacks to more than the limit.
            too_many_variants: The evaluation's grid is larger than the limit.
            too_many_groups: A column of sites or subgroups has too many levels.
            too_costly: A method or model would take far too long. The detail names a quicker one.
            too_large: A method needs a dense table, which would not fit in memory.
            time_limit: The job ran for longer than the limit.
            memory_limit: The job needed more memory than the limit.
            upload_too_large: The upload is larger than the limit.
            json_too_large: The JSON body is larger than the limit. Send a file instead.
            spec_too_large: The spec is larger than the limit.
            json_too_deep: The JSON is nested deeper than the limit.
            too_many_requests: The tenant sent too many requests. Retry after `Retry-After` seconds.
            too_many_queued_jobs: The tenant has too many waiting jobs. Retry after `Retry-After` seconds.
            unauthorized: The key is missing, wrong or revoked.
            forbidden: The key's role does not allow this.
            cross_site_request: A page's form is out of date, or came from another site.
            not_found: There is no such route.
            method_not_allowed: The route does not take this HTTP method.
            job_not_found: There is no such job, or it is another tenant's.
            dataset_not_found: There is no such dataset, or it is another tenant's.
            table_erased: A table that was uploaded on the pages has been erased. Upload it again.
            invalid_parameter: A parameter of the query is unknown, repeated or not valid.
            unsupported_media_type: The body is neither a form nor JSON.
            invalid_form: The multipart form is malformed.
            repeated_field: A field of the form was sent twice.
            invalid_rows: '`rows` is not a list of objects.'
            missing_table: The request has no `file`, `dataset_id` or `rows`.
            two_tables: The request has more than one of `file`, `dataset_id` and `rows`.
            upload_stalled: The upload paused for too long. Retry.
            upload_dropped: The connection closed during the upload. Retry.
            idempotency_key_reused: The `Idempotency-Key` was used with other data or another spec.
            no_result: The job has not succeeded.
            no_output: This kind of job writes no table.
            output_expired: The job's output table has been erased. Run the job again.
            dataset_in_use: A queued or running job uses the dataset.
            database_unavailable: The database cannot be reached. Retry after `Retry-After` seconds.
            storage_unavailable: The file storage cannot be reached. Retry after `Retry-After` seconds.
            broker_unavailable: Redis cannot be reached.
            renderer_unavailable: The process that makes reports was lost. Retry.
            storage_full: The storage has no room left.
            worker_lost: The job's process was lost on each of three attempts.
            internal_error: A bug. The service's log has the stack trace.
            invalid_output: A file to write is an input of the command, or cannot be written.
            invalid_setting: A `CLINRANK_` variable has a value that cannot be used.
            invalid_tls: The TLS certificate or its key cannot be loaded.
            cannot_listen: The port is in use, or not allowed.
            no_broker: A worker needs `CLINRANK_BROKER_URL`.
            shared_data_dir: The data folder is one that all users share.
            old_sqlite: This system's SQLite is too old. The detail says what to use instead.
            newer_schema: A later version of clinrank wrote the database.
            database_in_use: Another program has tables of the same names in the database.
            invalid_name: A key's or tenant's name has characters that are not allowed.
            key_exists: The tenant already has a key of that name.
            key_not_found: There is no such key.
            ambiguous_key: Several tenants have a key of that name. Give `--tenant`.
        detail:
          description: What went wrong and what to do, for people.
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
        labels:
          additionalProperties:
            type: string
          description: 'Short strings for finding the job again, as in `{"month": "2027-01"}`.'
          maxProperties: 32
          title: Labels
          type: object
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
          - $ref: '#/components/schemas/TaskType'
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
        entry:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: 'With `time`: the column of when each row comes under observation, on the same
            scale.'
          title: Entry
        horizon:
          anyOf:
          - exclusiveMinimum: 0
            type: number
            format: double
          - type: 'null'
          default: null
          description: 'With `time`: when risk is judged and predicted. By default near the median follow-up.'
          title: Horizon
        class_order:
          default: []
          description: The labels of an ordered outcome, lowest first. Numbers and usual scales need none.
          items:
            type: string
          title: Class Order
          type: array
        features:
          default: []
          description: The only columns to rank, where `*` stands for any text. By default all.
          items:
            type: string
          title: Features
          type: array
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
          description: How to read the file, where clinrank cannot work it out.
        missing:
          default: available
          description: Use each column's own rows, drop incomplete rows, or fill (categories with the
            mode).
          title: Missing
          $ref: '#/components/schemas/ProfileRequestMissing'
        max_missing:
          anyOf:
          - maximum: 1
            minimum: 0
            type: number
            format: double
          - type: 'null'
          default: null
          description: The share missing above which a column is set aside.
          title: Max Missing
        group:
          default: []
          description: The patient column, or several that together tell the patient, as a centre and
            an id do.
          items:
            type: string
          title: Group
          type: array
        adjust_for:
          default: []
          description: 'Covariates: rank by what a feature adds beyond them.'
          items:
            type: string
          title: Adjust For
          type: array
        strata:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The column of sites or matched sets. Patients are compared only within one.
          title: Strata
        events:
          anyOf:
          - $ref: '#/components/schemas/Events'
          - type: 'null'
          default: null
          description: Event tables, such as laboratory results and diagnoses, from which to make features.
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
      not:
        $ref: '#/components/schemas/ProfileForm'
    ProfileRequestMissing:
      title: ProfileRequestMissing
      type: string
      enum:
      - available
      - drop_rows
      - mean
      - median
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
        events:
          items:
            $ref: '#/components/schemas/EventCounts'
          type: array
          title: Events
          description: For each event table, where its rows went.
        kind:
          type: string
          const: profile
          title: Kind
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
        pairs:
          anyOf:
          - type: integer
          - type: 'null'
          title: Pairs
          description: How many pairs the features make in all.
      type: object
      required:
      - kind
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
    RangeValue:
      properties:
        low:
          type: number
          title: Low
          format: double
        high:
          type: number
          title: High
          format: double
        value:
          type: number
          title: Value
          format: double
      type: object
      required:
      - low
      - high
      - value
      title: RangeValue
      description: A heap of numbers, such as 990 to 999, that is treated as a level beside the curve.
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
        labels:
          additionalProperties:
            type: string
          description: 'Short strings for finding the job again, as in `{"month": "2027-01"}`.'
          maxProperties: 32
          title: Labels
          type: object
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
          - $ref: '#/components/schemas/TaskType'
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
        entry:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: 'With `time`: the column of when each row comes under observation, on the same
            scale.'
          title: Entry
        horizon:
          anyOf:
          - exclusiveMinimum: 0
            type: number
            format: double
          - type: 'null'
          default: null
          description: 'With `time`: when risk is judged and predicted. By default near the median follow-up.'
          title: Horizon
        class_order:
          default: []
          description: The labels of an ordered outcome, lowest first. Numbers and usual scales need none.
          items:
            type: string
          title: Class Order
          type: array
        features:
          default: []
          description: The only columns to rank, where `*` stands for any text. By default all.
          items:
            type: string
          title: Features
          type: array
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
          description: How to read the file, where clinrank cannot work it out.
        missing:
          default: available
          description: Use each column's own rows, drop incomplete rows, or fill (categories with the
            mode).
          title: Missing
          $ref: '#/components/schemas/RankRequestMissing'
        max_missing:
          anyOf:
          - maximum: 1
            minimum: 0
            type: number
            format: double
          - type: 'null'
          default: null
          description: The share missing above which a column is set aside.
          title: Max Missing
        group:
          default: []
          description: The patient column, or several that together tell the patient, as a centre and
            an id do.
          items:
            type: string
          title: Group
          type: array
        adjust_for:
          default: []
          description: 'Covariates: rank by what a feature adds beyond them.'
          items:
            type: string
          title: Adjust For
          type: array
        strata:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: The column of sites or matched sets. Patients are compared only within one.
          title: Strata
        events:
          anyOf:
          - $ref: '#/components/schemas/Events'
          - type: 'null'
          default: null
          description: Event tables, such as laboratory results and diagnoses, from which to make features.
        methods:
          description: Several methods give a consensus order. By default ["auto"].
          title: Methods
          anyOf:
          - items:
              $ref: '#/components/schemas/RankRequestMethodsItem'
            minItems: 1
            type: array
          - type: 'null'
        options:
          $ref: '#/components/schemas/MethodOptions'
          default: {}
          description: 'Options by method name, as in `{"forest": {"trees": 100}}`.'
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
          title: Balance
          $ref: '#/components/schemas/RankRequestBalance'
        seed:
          default: 0
          description: The seed of every random draw.
          exclusiveMaximum: 2147483648
          minimum: 0
          title: Seed
          type: integer
        cutoff:
          default: auto
          description: 'Which features are selected. Under the default method, `auto` is the panel, `core`
            its core,

            and `fdr` every associated column. Also `all`, `5`, `40%`, `log2`, `>=0.2`, `mean`, `elbow`.'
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
      not:
        $ref: '#/components/schemas/RankForm'
    RankRequestBalance:
      title: RankRequestBalance
      type: string
      enum:
      - none
      - downsample
    RankRequestMethodsItem:
      title: RankRequestMethodsItem
      type: string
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
      x-enum-varnames:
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
    RankRequestMissing:
      title: RankRequestMissing
      type: string
      enum:
      - available
      - drop_rows
      - mean
      - median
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
        events:
          items:
            $ref: '#/components/schemas/EventCounts'
          type: array
          title: Events
          description: For each event table, where its rows went.
        kind:
          type: string
          const: rank
          title: Kind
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
        panel:
          anyOf:
          - $ref: '#/components/schemas/Panel'
          - type: 'null'
          description: 'Under the default method: the few columns that are needed, and their model.'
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
              format: double
            type: array
          - type: 'null'
          title: Cutoff Curve
          description: For a cut-off that searches, its score after each step.
        summaries:
          additionalProperties:
            $ref: '#/components/schemas/ColumnSummary'
          type: object
          title: Summaries
          description: What the selected and then the top columns looked like, for comparing jobs. At
            most 200.
          default: {}
      type: object
      required:
      - kind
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
          description: 'Where a number becomes "high". By default the midrange, or the median if that
            leaves

            under 5 rows or 1% on one side. Columns that a map leaves out get the default.'
          title: Cut
        order:
          default: strength
          description: By attested strength in either direction, or by the plain ratio as in the paper.
          title: Order
          $ref: '#/components/schemas/RatioOptionsOrder'
      title: RatioOptions
      type: object
    RatioOptionsOrder:
      title: RatioOptionsOrder
      type: string
      enum:
      - strength
      - value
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
          - $ref: '#/components/schemas/ReadOptionsDecimal'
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
    ReadOptionsDecimal:
      title: ReadOptionsDecimal
      type: string
      enum:
      - .
      - ','
    Readiness:
      properties:
        status:
          title: Status
          $ref: '#/components/schemas/ReadinessStatus'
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
    ReadinessStatus:
      title: ReadinessStatus
      type: string
      enum:
      - ok
      - degraded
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
          format: double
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
          format: double
      title: RfeOptions
      type: object
    RocPoint:
      properties:
        false_positive_rate:
          type: number
          title: False Positive Rate
          format: double
        true_positive_rate:
          type: number
          title: True Positive Rate
          format: double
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
          description: 'Dropped for lacking a covariate, or by `missing: drop_rows`.'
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
            format: double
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
            format: double
          - type: 'null'
          title: P Value
        q_value:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Q Value
        ci_low:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Ci Low
        ci_high:
          anyOf:
          - type: number
            format: double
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
    Scored:
      properties:
        rows:
          type: integer
          title: Rows
        events:
          anyOf:
          - type: integer
          - type: 'null'
          title: Events
          description: 'For a time to event, those by the horizon. Null unless the outcome is one event
            that at

            least 5 patients have and 5 lack.'
        metrics:
          additionalProperties:
            $ref: '#/components/schemas/Interval'
          type: object
          title: Metrics
          description: Empty if fewer than 5 patients have the event, or lack it.
      type: object
      required:
      - rows
      - events
      - metrics
      title: Scored
      description: How well predictions did on some patients.
    SetAside:
      properties:
        name:
          type: string
          title: Name
        reason:
          type: string
          title: Reason
          description: '`leakage`, `identifier`, `name`, `free_text`, `date`, `constant`, `empty`,

            `too_many_missing`, `mixed_units`, `rare_levels`, `other_rows`, `entry_time`,

            or why a method could not score the column.'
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
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Value
          description: 'The event''s rate, the outcome''s mean, or for a time to event the events per
            unit of time.

            Null if `bound` is given instead.'
        bound:
          anyOf:
          - type: string
          - type: 'null'
          title: Bound
          description: 'If few patients have the event, or lack it: "under 5 of 24", "all but under 5
            of 24".'
        approximate:
          type: boolean
          title: Approximate
          description: True if `value` is off by a few events, so that subtraction cannot reveal a `bound`.
          default: false
        relative_rate:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Relative Rate
          description: 'For a time to event: this bin''s event rate over that of all rows.'
      type: object
      required:
      - label
      - rows
      - value
      title: ShapeBin
      description: The outcome in one range or level of a feature. It is never adjusted.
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
        label:
          type: string
          title: Label
          description: The three in words, such as "Logistic regression on the panel".
          default: ''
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
          title: Scale
          $ref: '#/components/schemas/SpacingOptionsScale'
      title: SpacingOptions
      type: object
    SpacingOptionsScale:
      title: SpacingOptionsScale
      type: string
      enum:
      - ranks
      - values
    Stability:
      properties:
        samples:
          type: integer
          title: Samples
        nogueira:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Nogueira
          description: 1 if every half-sample selects the same features, about 0 for a random choice.
        approximate:
          type: boolean
          title: Approximate
          description: True if each half's panel was approximated. Giving `bootstraps` redoes the whole
            search.
          default: false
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
          format: double
        r_squared:
          type: number
          title: R Squared
          format: double
        adjusted_r_squared:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          title: Adjusted R Squared
        bic:
          type: number
          title: Bic
          format: double
        cp:
          anyOf:
          - type: number
            format: double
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
    Swap:
      properties:
        entered:
          type: string
          title: Entered
        left:
          type: string
          title: Left
      type: object
      required:
      - entered
      - left
      title: Swap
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
          $ref: '#/components/schemas/TaskType'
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
        ordered:
          type: boolean
          title: Ordered
          description: Whether the classes are in order, from the lowest to the highest.
          default: false
        competing:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
          title: Competing
          description: The labels of other events, which count as censored. The hazards are then cause-specific.
        entry:
          anyOf:
          - type: string
          - type: 'null'
          title: Entry
          description: The column that says when each row comes under observation.
        strata:
          anyOf:
          - type: string
          - type: 'null'
          title: Strata
          description: The column within whose values patients are compared.
      type: object
      required:
      - name
      - task
      title: TargetSummary
    TaskType:
      enum:
      - classification
      - regression
      - survival
      title: TaskType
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
          description: The succeeded rank or evaluate job that is applied to the table.
        spec:
          type: string
          description: The other fields of TransformRequest, as a JSON object.
          examples:
          - '{}'
    TransformRequest:
      additionalProperties: false
      properties:
        labels:
          additionalProperties:
            type: string
          description: 'Short strings for finding the job again, as in `{"month": "2027-01"}`.'
          maxProperties: 32
          title: Labels
          type: object
        format:
          default: csv
          description: The output's format. Parquet is far smaller for flags.
          title: Format
          $ref: '#/components/schemas/TransformRequestFormat'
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
        on_drift:
          default: fail
          description: What to do if a column no longer looks as it did in the fitted table.
          title: On Drift
          $ref: '#/components/schemas/TransformRequestOnDrift'
        events:
          anyOf:
          - $ref: '#/components/schemas/Events'
          - type: 'null'
          default: null
          description: The new patients' event tables, each with the name that it had in the fitted job.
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
          description: The succeeded rank or evaluate job that is applied to the table.
          title: Job Id
          type: string
      required:
      - job_id
      title: TransformRequest
      type: object
      not:
        $ref: '#/components/schemas/TransformForm'
    TransformRequestFormat:
      title: TransformRequestFormat
      type: string
      enum:
      - csv
      - parquet
    TransformRequestOnDrift:
      title: TransformRequestOnDrift
      type: string
      enum:
      - fail
      - warn
    TransformResult:
      properties:
        rows:
          type: integer
          title: Rows
        columns:
          items:
            type: string
          type: array
          title: Columns
        format:
          title: Format
          $ref: '#/components/schemas/TransformResultFormat'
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
          description: Such as drift, unreadable cells, and levels that the fitted table did not have.
        events:
          items:
            $ref: '#/components/schemas/EventCounts'
          type: array
          title: Events
          description: Where the rows of each event table went.
        kind:
          type: string
          const: transform
          title: Kind
      type: object
      required:
      - kind
      - rows
      - columns
      - format
      - sha256
      title: TransformResult
    TransformResultFormat:
      title: TransformResultFormat
      type: string
      enum:
      - csv
      - parquet
    Validation:
      additionalProperties: false
      properties:
        scheme:
          default: kfold
          description: 'Stratified folds, one stratified split, one split that tests on the latest rows,
            or each

            site in turn as the test set.'
          title: Scheme
          $ref: '#/components/schemas/ValidationScheme'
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
          format: double
        column:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: 'For `temporal`, the date or number that orders the rows; for `leave_out`, the
            site. It is

            not a feature.'
          title: Column
      title: Validation
      type: object
    ValidationScheme:
      title: ValidationScheme
      type: string
      enum:
      - kfold
      - holdout
      - temporal
      - leave_out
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
        label:
          type: string
          title: Label
          description: The three in words, such as "Logistic regression on the panel".
          default: ''
        n_features:
          type: number
          title: N Features
          description: The columns or components that the model was given, as a mean over the folds.
          format: double
        selected:
          items:
            type: string
          type: array
          title: Selected
          description: The columns that its method and cut-off select on all rows.
        cluster:
          anyOf:
          - type: integer
          - type: 'null'
          title: Cluster
          description: Variants of one cluster cannot be told apart, and 1 is the best. Null with a single
            split.
        borda_rank:
          anyOf:
          - type: integer
          - type: 'null'
          title: Borda Rank
          description: Its place in the final choice, where 1 is `best`. Null outside the best cluster.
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
        label:
          type: string
          title: Label
          description: The three in words, such as "Logistic regression on the panel".
          default: ''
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
          format: double
      type: object
      required:
      - column
      - weight
      title: Weight
  securitySchemes:
    key:
      type: http
      scheme: bearer
