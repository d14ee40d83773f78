SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);


CREATE TABLE public.alert_thresholds (
    name text NOT NULL,
    metric text NOT NULL,
    min_change_pct double precision NOT NULL
);


CREATE TABLE public.alerts (
    id bigint NOT NULL,
    uid text NOT NULL,
    series_id bigint NOT NULL,
    state text NOT NULL,
    triaged boolean NOT NULL,
    triaged_by text,
    found boolean DEFAULT true NOT NULL,
    notable boolean DEFAULT true NOT NULL,
    supported boolean NOT NULL,
    kind text DEFAULT 'step'::text NOT NULL,
    changed_at timestamp with time zone NOT NULL,
    reached_at timestamp with time zone,
    metric text DEFAULT 'median_ms'::text NOT NULL,
    statistic text NOT NULL,
    unit text DEFAULT 'ms'::text NOT NULL,
    before double precision NOT NULL,
    after double precision NOT NULL,
    worse boolean DEFAULT true NOT NULL,
    before_result text NOT NULL,
    after_result text NOT NULL,
    changes json NOT NULL,
    cause text,
    rerun text,
    confirmation json,
    operators json NOT NULL,
    dates json DEFAULT '[]'::json NOT NULL,
    pool text,
    incident text,
    grouped boolean DEFAULT false NOT NULL,
    returned_at timestamp with time zone,
    undoes text,
    found_at timestamp with time zone NOT NULL,
    found_by text,
    announced boolean NOT NULL
);


CREATE SEQUENCE public.alerts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.alerts_id_seq OWNED BY public.alerts.id;


CREATE TABLE public.attempts (
    id text NOT NULL,
    job_id bigint NOT NULL,
    device_id bigint NOT NULL,
    worker text NOT NULL,
    backend text,
    abandoned boolean NOT NULL,
    sent_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    claim text,
    lease_until timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    status text,
    log text,
    log_collected_at timestamp with time zone
);


CREATE TABLE public.result_labels (
    result_id bigint NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    ordered_at timestamp with time zone NOT NULL
);


CREATE TABLE public.results (
    id bigint NOT NULL,
    uid text NOT NULL,
    series_id bigint NOT NULL,
    source text NOT NULL,
    purpose text NOT NULL,
    final boolean NOT NULL,
    excluded boolean NOT NULL,
    excluded_by_admin boolean DEFAULT false NOT NULL,
    submitter text,
    device_labels json DEFAULT '{}'::json NOT NULL,
    import_id text,
    restored_by text,
    sweep text,
    job_number integer,
    measured_at timestamp with time zone,
    ordered_at timestamp with time zone NOT NULL,
    runtime_version text,
    model_source text,
    model_sha256 text,
    iterations bigint,
    mean_ms double precision,
    median_ms double precision,
    min_ms double precision,
    max_ms double precision,
    p90_ms double precision,
    p99_ms double precision,
    stdev_ms double precision,
    per_input_ms double precision,
    items_per_s double precision,
    load_ms double precision,
    first_run_ms double precision,
    peak_memory_mb double precision,
    peak_gpu_memory_mb double precision,
    metrics json,
    cooldown_s double precision,
    conditions json,
    validity text NOT NULL,
    caveats json NOT NULL,
    environment json NOT NULL,
    budgets json,
    gate text
);


CREATE VIEW public.benchfleet_labels AS
 SELECT r.uid AS result_id,
    l.key,
    l.value
   FROM (public.results r
     JOIN public.result_labels l ON ((l.result_id = r.id)))
  WHERE (r.final AND (r.purpose = 'user'::text) AND (NOT r.excluded));


CREATE TABLE public.devices (
    id bigint NOT NULL,
    key text NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    model text,
    worker text,
    state text NOT NULL,
    remedy text,
    drained boolean NOT NULL,
    held boolean DEFAULT false NOT NULL,
    reserved_for text,
    reserved_until timestamp with time zone,
    check_due_at timestamp with time zone,
    failed_checks integer DEFAULT 0 NOT NULL,
    ran_reference boolean DEFAULT false NOT NULL,
    quarantine text,
    health_warning text,
    offers json NOT NULL,
    claims json NOT NULL,
    facts json NOT NULL,
    worker_labels json NOT NULL,
    labels json NOT NULL,
    report_key text,
    temperature_c double precision,
    battery_pct double precision,
    added_at timestamp with time zone,
    absent_since timestamp with time zone,
    retired_at timestamp with time zone,
    retired_by text,
    retired_reason text,
    replaced_by text,
    former_names json DEFAULT '[]'::json NOT NULL
);


CREATE TABLE public.metrics (
    name text NOT NULL,
    unit text NOT NULL,
    better text NOT NULL
);


CREATE TABLE public.series (
    id bigint NOT NULL,
    uid text DEFAULT ''::text NOT NULL,
    key text NOT NULL,
    project text DEFAULT ''::text NOT NULL,
    name text NOT NULL,
    runtime text,
    backend text,
    params json NOT NULL,
    device_id bigint,
    branch text,
    stale_since timestamp with time zone,
    revision bigint DEFAULT '0'::bigint NOT NULL
);


CREATE VIEW public.benchfleet_metrics AS
 SELECT every_metric.result_id,
    every_metric.series,
    every_metric.project,
    every_metric.name,
    every_metric.runtime,
    every_metric.backend,
    every_metric.params,
    every_metric.branch,
    every_metric.device,
    every_metric.measured_at,
    every_metric.validity,
    every_metric.submitter,
    every_metric.device_labels,
    every_metric.metric,
    every_metric.value,
    every_metric.unit,
    every_metric.better
   FROM ( SELECT r.uid AS result_id,
            s.uid AS series,
            s.project,
            s.name,
            s.runtime,
            s.backend,
            (s.params)::jsonb AS params,
            s.branch,
            d.name AS device,
            r.measured_at,
            r.validity,
            r.submitter,
            (r.device_labels)::jsonb AS device_labels,
            m.name AS metric,
                CASE m.name
                    WHEN 'median_ms'::text THEN r.median_ms
                    WHEN 'p90_ms'::text THEN r.p90_ms
                    WHEN 'p99_ms'::text THEN r.p99_ms
                    WHEN 'load_ms'::text THEN r.load_ms
                    WHEN 'first_run_ms'::text THEN r.first_run_ms
                    WHEN 'peak_memory_mb'::text THEN r.peak_memory_mb
                    WHEN 'peak_gpu_memory_mb'::text THEN r.peak_gpu_memory_mb
                    WHEN 'items_per_s'::text THEN r.items_per_s
                    ELSE ((r.metrics ->> m.name))::double precision
                END AS value,
            m.unit,
            m.better
           FROM (((public.results r
             JOIN public.series s ON ((s.id = r.series_id)))
             LEFT JOIN public.devices d ON ((d.id = s.device_id)))
             CROSS JOIN ( SELECT 'median_ms'::text AS name,
                    'ms'::text AS unit,
                    'lower'::text AS better
                UNION ALL
                 SELECT 'p90_ms'::text AS name,
                    'ms'::text AS unit,
                    'lower'::text AS better
                UNION ALL
                 SELECT 'p99_ms'::text AS name,
                    'ms'::text AS unit,
                    'lower'::text AS better
                UNION ALL
                 SELECT 'load_ms'::text AS name,
                    'ms'::text AS unit,
                    'lower'::text AS better
                UNION ALL
                 SELECT 'first_run_ms'::text AS name,
                    'ms'::text AS unit,
                    'lower'::text AS better
                UNION ALL
                 SELECT 'peak_memory_mb'::text AS name,
                    'MB'::text AS unit,
                    'lower'::text AS better
                UNION ALL
                 SELECT 'peak_gpu_memory_mb'::text AS name,
                    'MB'::text AS unit,
                    'lower'::text AS better
                UNION ALL
                 SELECT 'items_per_s'::text AS name,
                    'items/s'::text AS unit,
                    'higher'::text AS better
                UNION ALL
                 SELECT 'model_size_mb'::text AS name,
                    'MB'::text AS unit,
                    'lower'::text AS better
                UNION ALL
                 SELECT 'cold_start_ms'::text AS name,
                    'ms'::text AS unit,
                    'lower'::text AS better
                UNION ALL
                 SELECT 'decode_tokens_per_s'::text AS name,
                    'tokens/s'::text AS unit,
                    'higher'::text AS better
                UNION ALL
                 SELECT 'prefill_tokens_per_s'::text AS name,
                    'tokens/s'::text AS unit,
                    'higher'::text AS better
                UNION ALL
                 SELECT 'combined_tokens_per_s'::text AS name,
                    'tokens/s'::text AS unit,
                    'higher'::text AS better
                UNION ALL
                 SELECT 'ttft_ms'::text AS name,
                    'ms'::text AS unit,
                    'lower'::text AS better
                UNION ALL
                 SELECT 'energy_mj'::text AS name,
                    'mJ'::text AS unit,
                    'lower'::text AS better
                UNION ALL
                 SELECT 'energy_per_token_mj'::text AS name,
                    'mJ'::text AS unit,
                    'lower'::text AS better
                UNION ALL
                 SELECT 'power_w'::text AS name,
                    'W'::text AS unit,
                    'lower'::text AS better
                UNION ALL
                 SELECT 'idle_power_w'::text AS name,
                    'W'::text AS unit,
                    'lower'::text AS better
                UNION ALL
                 SELECT 'cosine'::text AS name,
                    'of 1'::text AS unit,
                    'higher'::text AS better
                UNION ALL
                 SELECT 'snr_db'::text AS name,
                    'dB'::text AS unit,
                    'higher'::text AS better
                UNION ALL
                 SELECT 'top1_agreement'::text AS name,
                    'of 1'::text AS unit,
                    'higher'::text AS better
                UNION ALL
                 SELECT metrics.name,
                    metrics.unit,
                    metrics.better
                   FROM public.metrics) m)
          WHERE (r.final AND (r.purpose = 'user'::text) AND (NOT r.excluded))) every_metric
  WHERE (every_metric.value IS NOT NULL);


CREATE VIEW public.benchfleet_results AS
 SELECT r.uid AS id,
    r.series_id AS series_number,
    s.name,
    s.runtime,
    s.backend,
    (s.params)::jsonb AS params,
    s.branch,
    d.name AS device,
    d.kind AS device_kind,
    d.model AS device_model,
    r.measured_at,
    ( SELECT COALESCE(jsonb_object_agg(l.key, l.value), '{}'::jsonb) AS "coalesce"
           FROM public.result_labels l
          WHERE (l.result_id = r.id)) AS labels,
    r.source,
    r.sweep,
    r.import_id,
    r.runtime_version,
    r.model_sha256,
    r.iterations,
    COALESCE(r.median_ms, r.mean_ms, r.min_ms, r.p90_ms, r.p99_ms, r.max_ms) AS level_ms,
    r.mean_ms,
    r.median_ms,
    r.min_ms,
    r.max_ms,
    r.p90_ms,
    r.p99_ms,
    r.stdev_ms,
    r.load_ms,
    r.first_run_ms,
    r.peak_memory_mb,
    r.items_per_s,
    r.validity,
    r.environment,
    s.uid AS series,
    s.project,
    r.submitter,
    (r.device_labels)::jsonb AS device_labels
   FROM ((public.results r
     JOIN public.series s ON ((s.id = r.series_id)))
     LEFT JOIN public.devices d ON ((d.id = s.device_id)))
  WHERE (r.final AND (r.purpose = 'user'::text) AND (NOT r.excluded));


CREATE TABLE public.result_samples (
    result_id bigint NOT NULL,
    samples_ms json NOT NULL,
    warmup_ms json NOT NULL,
    metric_samples json
);


CREATE VIEW public.benchfleet_samples AS
 SELECT r.uid AS result_id,
    r.series_id AS series_number,
    s.name,
    s.runtime,
    s.backend,
    (s.params)::jsonb AS params,
    s.branch,
    d.name AS device,
    r.measured_at,
    e.number AS "position",
    (e.value)::double precision AS sample_ms,
    s.uid AS series,
    s.project,
    r.submitter,
    (r.device_labels)::jsonb AS device_labels
   FROM ((((public.results r
     JOIN public.series s ON ((s.id = r.series_id)))
     LEFT JOIN public.devices d ON ((d.id = s.device_id)))
     JOIN public.result_samples t ON ((t.result_id = r.id)))
     CROSS JOIN LATERAL json_array_elements_text(t.samples_ms) WITH ORDINALITY e(value, number))
  WHERE (r.final AND (r.purpose = 'user'::text) AND (NOT r.excluded));


CREATE TABLE public.decisions (
    id bigint NOT NULL,
    uid text NOT NULL,
    at timestamp with time zone NOT NULL,
    by text NOT NULL,
    state text NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    before json NOT NULL,
    undone_at timestamp with time zone,
    undone_by text
);


CREATE SEQUENCE public.decisions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.decisions_id_seq OWNED BY public.decisions.id;


CREATE SEQUENCE public.devices_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.devices_id_seq OWNED BY public.devices.id;


CREATE TABLE public.edits (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    by text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    reason text
);


CREATE SEQUENCE public.edits_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.edits_id_seq OWNED BY public.edits.id;


CREATE TABLE public.firings (
    id bigint NOT NULL,
    schedule_id bigint NOT NULL,
    due_at timestamp with time zone,
    at timestamp with time zone NOT NULL,
    outcome text NOT NULL,
    reason text,
    sweep_id bigint,
    reported boolean NOT NULL
);


CREATE SEQUENCE public.firings_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.firings_id_seq OWNED BY public.firings.id;


CREATE TABLE public.fleet_revision (
    value text NOT NULL
);


CREATE TABLE public.health_checks (
    id bigint NOT NULL,
    device_id bigint NOT NULL,
    job_id bigint NOT NULL,
    cause text NOT NULL,
    verdict text NOT NULL,
    detail text,
    runtime_version text,
    median_ms double precision,
    baseline_ms double precision,
    warning text,
    queued_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone
);


CREATE SEQUENCE public.health_checks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.health_checks_id_seq OWNED BY public.health_checks.id;


CREATE TABLE public.imported_files (
    mark text NOT NULL,
    lineage text NOT NULL
);


CREATE TABLE public.imports (
    id bigint NOT NULL,
    uid text NOT NULL,
    file text NOT NULL,
    tool text NOT NULL,
    project text DEFAULT ''::text NOT NULL,
    imported_by text NOT NULL,
    token_id bigint,
    imported_at timestamp with time zone NOT NULL,
    added bigint NOT NULL,
    content text,
    lineage text,
    unfinished boolean DEFAULT false NOT NULL
);


CREATE SEQUENCE public.imports_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.imports_id_seq OWNED BY public.imports.id;


CREATE TABLE public.incidents (
    id bigint NOT NULL,
    uid text NOT NULL,
    state text,
    part_of text,
    changed_at timestamp with time zone NOT NULL,
    closed_at timestamp with time zone,
    decision text,
    triaged_by text,
    triaged_at timestamp with time zone
);


CREATE SEQUENCE public.incidents_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.incidents_id_seq OWNED BY public.incidents.id;


CREATE TABLE public.job_events (
    id bigint NOT NULL,
    sweep_id bigint NOT NULL,
    job_id bigint NOT NULL,
    device_id bigint,
    at timestamp with time zone NOT NULL,
    phase text NOT NULL,
    detail text
);


CREATE SEQUENCE public.job_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.job_events_id_seq OWNED BY public.job_events.id;


CREATE TABLE public.jobs (
    id bigint NOT NULL,
    sweep_id bigint NOT NULL,
    number integer NOT NULL,
    purpose text NOT NULL,
    project text,
    state text NOT NULL,
    phase text,
    priority integer NOT NULL,
    lane_id bigint,
    pinned boolean NOT NULL,
    device_id bigint,
    name text NOT NULL,
    runtime text NOT NULL,
    backend text,
    params json NOT NULL,
    labels json NOT NULL,
    attempts integer NOT NULL,
    lab_faults integer NOT NULL,
    error text,
    created_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone,
    queue_timeout_s double precision,
    expires_at timestamp with time zone,
    spec json NOT NULL
);


CREATE SEQUENCE public.jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.jobs_id_seq OWNED BY public.jobs.id;


CREATE TABLE public.lab_state (
    uid text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    leapt_at timestamp with time zone,
    leap_s double precision,
    filler text
);


CREATE TABLE public.lane_devices (
    lane_id bigint NOT NULL,
    device_id bigint NOT NULL,
    backend text
);


CREATE TABLE public.lanes (
    id bigint NOT NULL,
    key text NOT NULL,
    share text NOT NULL,
    target json NOT NULL,
    open boolean NOT NULL
);


CREATE SEQUENCE public.lanes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.lanes_id_seq OWNED BY public.lanes.id;


CREATE TABLE public.notices (
    id bigint NOT NULL,
    key text NOT NULL,
    title text NOT NULL,
    body text NOT NULL,
    page text,
    created_at timestamp with time zone NOT NULL,
    tries integer NOT NULL,
    due_at timestamp with time zone,
    delivered_to json NOT NULL
);


CREATE SEQUENCE public.notices_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.notices_id_seq OWNED BY public.notices.id;


CREATE TABLE public.paired_verdicts (
    job_id bigint NOT NULL,
    verdict json NOT NULL
);


CREATE TABLE public.result_profiles (
    result_id bigint NOT NULL,
    operators json NOT NULL
);


CREATE SEQUENCE public.results_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.results_id_seq OWNED BY public.results.id;


CREATE TABLE public.schedules (
    id bigint NOT NULL,
    name text NOT NULL,
    project text,
    cron text NOT NULL,
    timezone text NOT NULL,
    snapshot_paths json DEFAULT '[]'::json NOT NULL,
    weighted_paths json DEFAULT '[]'::json NOT NULL,
    file text,
    submitter text NOT NULL,
    token_id bigint,
    paused boolean NOT NULL,
    next_due_at timestamp with time zone,
    revision integer NOT NULL,
    created_at timestamp with time zone NOT NULL,
    removed_at timestamp with time zone,
    request json NOT NULL
);


CREATE SEQUENCE public.schedules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.schedules_id_seq OWNED BY public.schedules.id;


CREATE SEQUENCE public.series_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.series_id_seq OWNED BY public.series.id;


CREATE TABLE public.sessions (
    sha256 text NOT NULL,
    token_id bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL
);


CREATE TABLE public.shares (
    name text NOT NULL,
    last_started_at timestamp with time zone,
    attended_until timestamp with time zone
);


CREATE TABLE public.sweeps (
    id bigint NOT NULL,
    uid text NOT NULL,
    name text NOT NULL,
    project text DEFAULT ''::text NOT NULL,
    submitter text NOT NULL,
    from_owner boolean NOT NULL,
    share text NOT NULL,
    request_id text,
    created_at timestamp with time zone NOT NULL,
    change text,
    changed_to integer,
    changed_at timestamp with time zone
);


CREATE SEQUENCE public.sweeps_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.sweeps_id_seq OWNED BY public.sweeps.id;


CREATE TABLE public.tokens (
    id bigint NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    sha256 text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone,
    disabled_at timestamp with time zone
);


CREATE SEQUENCE public.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.tokens_id_seq OWNED BY public.tokens.id;


CREATE TABLE public.unpooled (
    id bigint NOT NULL,
    series integer NOT NULL,
    since timestamp with time zone NOT NULL
);


CREATE SEQUENCE public.unpooled_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.unpooled_id_seq OWNED BY public.unpooled.id;


CREATE TABLE public.uploads (
    id bigint NOT NULL,
    token_id bigint NOT NULL,
    sha256 text NOT NULL,
    size bigint NOT NULL,
    began_at timestamp with time zone
);


CREATE SEQUENCE public.uploads_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.uploads_id_seq OWNED BY public.uploads.id;


CREATE TABLE public.workers (
    name text NOT NULL,
    token_id bigint,
    version text NOT NULL,
    runs_code_of text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    alive_until timestamp with time zone NOT NULL,
    process text,
    lock text
);


ALTER TABLE ONLY public.alerts ALTER COLUMN id SET DEFAULT nextval('public.alerts_id_seq'::regclass);


ALTER TABLE ONLY public.decisions ALTER COLUMN id SET DEFAULT nextval('public.decisions_id_seq'::regclass);


ALTER TABLE ONLY public.devices ALTER COLUMN id SET DEFAULT nextval('public.devices_id_seq'::regclass);


ALTER TABLE ONLY public.edits ALTER COLUMN id SET DEFAULT nextval('public.edits_id_seq'::regclass);


ALTER TABLE ONLY public.firings ALTER COLUMN id SET DEFAULT nextval('public.firings_id_seq'::regclass);


ALTER TABLE ONLY public.health_checks ALTER COLUMN id SET DEFAULT nextval('public.health_checks_id_seq'::regclass);


ALTER TABLE ONLY public.imports ALTER COLUMN id SET DEFAULT nextval('public.imports_id_seq'::regclass);


ALTER TABLE ONLY public.incidents ALTER COLUMN id SET DEFAULT nextval('public.incidents_id_seq'::regclass);


ALTER TABLE ONLY public.job_events ALTER COLUMN id SET DEFAULT nextval('public.job_events_id_seq'::regclass);


ALTER TABLE ONLY public.jobs ALTER COLUMN id SET DEFAULT nextval('public.jobs_id_seq'::regclass);


ALTER TABLE ONLY public.lanes ALTER COLUMN id SET DEFAULT nextval('public.lanes_id_seq'::regclass);


ALTER TABLE ONLY public.notices ALTER COLUMN id SET DEFAULT nextval('public.notices_id_seq'::regclass);


ALTER TABLE ONLY public.results ALTER COLUMN id SET DEFAULT nextval('public.results_id_seq'::regclass);


ALTER TABLE ONLY public.schedules ALTER COLUMN id SET DEFAULT nextval('public.schedules_id_seq'::regclass);


ALTER TABLE ONLY public.series ALTER COLUMN id SET DEFAULT nextval('public.series_id_seq'::regclass);


ALTER TABLE ONLY public.sweeps ALTER COLUMN id SET DEFAULT nextval('public.sweeps_id_seq'::regclass);


ALTER TABLE ONLY public.tokens ALTER COLUMN id SET DEFAULT nextval('public.tokens_id_seq'::regclass);


ALTER TABLE ONLY public.unpooled ALTER COLUMN id SET DEFAULT nextval('public.unpooled_id_seq'::regclass);


ALTER TABLE ONLY public.uploads ALTER COLUMN id SET DEFAULT nextval('public.uploads_id_seq'::regclass);


INSERT INTO public.alembic_version VALUES ('r0003');


INSERT INTO public.alert_thresholds VALUES ('other', 'median_ms', 7.5);


INSERT INTO public.alerts VALUES (2, 's2jq6h9z', 4, 'open', false, NULL, true, false, false, 'step', '2026-03-01 17:45:00.000071+05:45', NULL, 'model_size_mb', 'model_size_mb', 'MB', 1.71661376953125e-05, 1.33514404296875e-05, false, 'pnkmnt2z76wr25', 'rmjmtznc9fqnb9', '[{"what": "model", "before": "29a6a9f19463", "after": "5bf0a4709c8f"}]', 'model', NULL, NULL, '[]', '[{"since": 1772366400.00006, "until": 1772366400.000071, "changes": [["model", "5bf0a4709c8f"]], "doubt": 0.0}, {"since": 1772366400.000049, "until": 1772366400.00006, "changes": [], "doubt": 6.0}, {"since": 1772366400.000038, "until": 1772366400.000049, "changes": [], "doubt": 12.0}]', NULL, NULL, true, NULL, NULL, '2026-03-01 17:45:00.000099+05:45', 'zpw9jrtfj', false);
INSERT INTO public.alerts VALUES (1, 'mm2b9ws8', 4, 'acknowledged', true, 'owner', true, true, true, 'step', '2026-03-01 17:45:00.000071+05:45', NULL, 'median_ms', 'median_ms', 'ms', 10.055, 15.004999999999999, true, 'pnkmnt2z76wr25', 'rmjmtznc9fqnb9', '[{"what": "model", "before": "29a6a9f19463", "after": "5bf0a4709c8f"}]', 'model', 'confirmed', '{"state": "confirmed", "started_at": "2026-03-01T12:00:00.000102Z", "checks": [{"what": "model", "jobs": ["d833ct7rj.1"], "verdict": "slower", "ratio": 1.4982581870582221, "low": 1.484955824273846, "high": 1.5116792166887856, "note": null, "before_ms": 10.035, "suspect": false}], "sweep": "d833ct7rj", "reason": null}', '[{"name": "head", "op_type": "Conv", "before_ms": 9.0, "after_ms": 14.0, "change_ms": 5.0}]', '[{"since": 1772366400.00006, "until": 1772366400.000071, "changes": [["model", "5bf0a4709c8f"]], "doubt": 0.0}, {"since": 1772366400.000071, "until": 1772366400.000082, "changes": [], "doubt": 6.0}, {"since": 1772366400.000082, "until": 1772366400.000093, "changes": [], "doubt": 12.0}]', NULL, 'smdkm3kq', true, NULL, NULL, '2026-03-01 17:45:00.000097+05:45', 'zpw9jrtfj', true);


INSERT INTO public.attempts VALUES ('b902d703caa542dfa7fdebcfa7c9a088', 1, 1, 'w', 'cpu', false, '2026-03-01 17:45:00.000024+05:45', '2026-03-01 17:45:00.000026+05:45', '381e23e063154d40b8b22d844352445d', '2026-03-01 17:45:30.000026+05:45', '2026-03-01 17:45:00.000028+05:45', 'succeeded', '', NULL);
INSERT INTO public.attempts VALUES ('fb3ce888068e4253b7304bd7b426c1bf', 2, 1, 'w', 'cpu', false, '2026-03-01 17:45:00.000035+05:45', '2026-03-01 17:45:00.000037+05:45', 'f95972cfb63d439b9e4943b55419eccf', '2026-03-01 17:45:30.000037+05:45', '2026-03-01 17:45:00.000039+05:45', 'succeeded', '', NULL);
INSERT INTO public.attempts VALUES ('37bc555f89bb4101ad06c5fd3557687a', 3, 1, 'w', 'cpu', false, '2026-03-01 17:45:00.000046+05:45', '2026-03-01 17:45:00.000048+05:45', 'fe9a1500f59f44c195ae33f58fa8b471', '2026-03-01 17:45:30.000048+05:45', '2026-03-01 17:45:00.00005+05:45', 'succeeded', '', NULL);
INSERT INTO public.attempts VALUES ('087e263fbaa341e7a747458407fb9bd9', 4, 1, 'w', 'cpu', false, '2026-03-01 17:45:00.000057+05:45', '2026-03-01 17:45:00.000059+05:45', 'c31ee9834ff04c938242e4d495fd2f86', '2026-03-01 17:45:30.000059+05:45', '2026-03-01 17:45:00.000061+05:45', 'succeeded', '', NULL);
INSERT INTO public.attempts VALUES ('d34ff7d0e38249228168df5da43356a8', 5, 1, 'w', 'cpu', false, '2026-03-01 17:45:00.000068+05:45', '2026-03-01 17:45:00.00007+05:45', '5a1c2f52ec6d4ff89ad5939c3a4ea92e', '2026-03-01 17:45:30.00007+05:45', '2026-03-01 17:45:00.000072+05:45', 'succeeded', '', NULL);
INSERT INTO public.attempts VALUES ('1db86796b7564889b1f407137901b520', 6, 1, 'w', 'cpu', false, '2026-03-01 17:45:00.000079+05:45', '2026-03-01 17:45:00.000081+05:45', '7eb76e19b25f414fb3570db50f50c6cf', '2026-03-01 17:45:30.000081+05:45', '2026-03-01 17:45:00.000083+05:45', 'succeeded', '', NULL);
INSERT INTO public.attempts VALUES ('cce92104b3d344539af1463623e401d2', 7, 1, 'w', 'cpu', false, '2026-03-01 17:45:00.00009+05:45', '2026-03-01 17:45:00.000092+05:45', 'a4eb83820a7649419585e21f64b28728', '2026-03-01 17:45:30.000092+05:45', '2026-03-01 17:45:00.000094+05:45', 'succeeded', '', NULL);
INSERT INTO public.attempts VALUES ('4b224aec6dc04d0aa13a2c0b67845c3c', 8, 1, 'w', 'cpu', false, '2026-03-01 17:45:00.000107+05:45', '2026-03-01 17:45:00.000109+05:45', 'e83095eb81c947198c0771b1abd32265', '2026-03-01 17:45:30.000109+05:45', '2026-03-01 17:45:00.000111+05:45', 'succeeded', '', NULL);
INSERT INTO public.attempts VALUES ('c0b00e15767f48a0a022506bdcb7ec01', 9, 2, 'w', 'cuda', false, '2026-03-01 18:15:01.000132+05:45', '2026-03-01 18:15:01.000134+05:45', '41b98d0ca9cc44e1bf5700f9f5a54fc3', '2026-03-01 18:15:31.000134+05:45', '2026-03-01 18:15:01.000138+05:45', 'lab_fault', 'one
it''s "é" 100% \ ; -- 日本
', NULL);
INSERT INTO public.attempts VALUES ('95c8d655006f491d84cce5d0ba5a4d32', 9, 2, 'w', 'cuda', false, '2026-03-01 18:15:01.000141+05:45', '2026-03-01 18:15:01.000143+05:45', '5846fff5d7974e4a944e49d8766323be', '2026-03-01 18:15:31.000143+05:45', '2026-03-01 18:15:01.000145+05:45', 'succeeded', '', NULL);
INSERT INTO public.attempts VALUES ('851f732566224990a7b03c9cb095a060', 10, 2, 'w', 'cuda', false, '2026-03-01 18:15:01.000148+05:45', '2026-03-01 18:15:01.00015+05:45', '40f800d0a05e484bbac5f6e2ed4d5a37', '2026-03-01 18:15:31.00015+05:45', '2026-03-01 18:15:01.000152+05:45', 'job_fault', 'a trace', NULL);
INSERT INTO public.attempts VALUES ('fa1eefae08f54ff0a3f2341578d8017e', 11, 1, 'w', 'cpu', false, '2026-03-01 18:15:01.00016+05:45', '2026-03-01 18:15:01.000162+05:45', '9677f905110e44dc80e62eb7715c6fba', '2026-03-01 18:15:31.000162+05:45', '2026-03-01 18:15:01.000164+05:45', 'succeeded', '', NULL);
INSERT INTO public.attempts VALUES ('dcd243173e2048469aca4c84422501f3', 13, 1, 'w', 'cpu', false, '2026-03-01 18:15:01.000176+05:45', '2026-03-01 18:15:01.000178+05:45', '279ea4ba6c304426909403d11e999ea5', '2026-03-01 18:15:31.000178+05:45', NULL, NULL, NULL, NULL);


INSERT INTO public.decisions VALUES (1, 'v985vfz8zxvv', '2026-03-01 17:45:00.000119+05:45', 'owner', 'acknowledged', 'alert', 'mm2b9ws8', '{"state": "open", "triaged": false, "triaged_by": null}', NULL, NULL);


INSERT INTO public.devices VALUES (3, 'imported:c353ca873e606d2f8da64d3a233c1cc3', 'Old Phone', 'imported', NULL, NULL, 'offline', NULL, false, false, NULL, NULL, NULL, 0, false, NULL, NULL, '[]', '{}', '{}', '{}', '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[]');
INSERT INTO public.devices VALUES (1, 'android:pixel', 'pixel', 'android', 'Pixel 8', 'w', 'online', NULL, false, false, NULL, NULL, '2026-03-02 18:15:01.000164+05:45', 0, true, NULL, NULL, '[{"runtime":"onnxruntime","backend":"cpu","unavailable":null,"on_demand":false}]', '{}', '{}', '{}', '{"shelf": "top"}', '19a57471f4e6ddaccdc13e52b54ac55be97e902df1d51a8b344b4c3e38d398b0', NULL, NULL, '2026-03-01 17:45:00.000009+05:45', '2026-03-01 17:45:00.000009+05:45', NULL, NULL, NULL, NULL, '[]');
INSERT INTO public.devices VALUES (2, 'gpu:gpu0', 'gpu0', 'gpu', NULL, 'w', 'online', NULL, false, false, 'ann', NULL, NULL, 0, false, NULL, NULL, '[{"runtime":"onnxruntime","backend":"cuda","unavailable":null,"on_demand":false},{"runtime":"onnxruntime","backend":"tensorrt","unavailable":null,"on_demand":false}]', '{}', '{}', '{}', '{}', 'ad37fe8865b55968f50d85db94833ed24bf0e9f6b1225abe269be03219814685', NULL, NULL, '2026-03-01 17:45:00.000009+05:45', '2026-03-01 17:45:00.000009+05:45', NULL, NULL, NULL, NULL, '[]');


INSERT INTO public.edits VALUES (1, '2026-03-01 17:45:00.000017+05:45', 'owner', 'exclude', 'result rcc0ce895cac6dfc71886 (1 result)', NULL);
INSERT INTO public.edits VALUES (2, '2026-03-01 18:15:01.000181+05:45', 'owner', 'exclude', 'result r52883bd03ac540246ee0 (1 result)', NULL);
INSERT INTO public.edits VALUES (3, '2026-03-01 18:15:01.000183+05:45', 'owner', 'include', 'result r52883bd03ac540246ee0 (1 result)', NULL);


INSERT INTO public.firings VALUES (1, 1, '2026-03-01 18:15:00+05:45', '2026-03-01 18:15:01.000129+05:45', 'fired', NULL, 9, true);


INSERT INTO public.fleet_revision VALUES ('cwzq2tw9b5vg97h56ns9');


INSERT INTO public.health_checks VALUES (1, 1, 11, 'request', 'passed', NULL, '1', 2, NULL, NULL, '2026-03-01 18:15:01.000157+05:45', '2026-03-01 18:15:01.000164+05:45');


INSERT INTO public.imported_files VALUES ('5c559c707f75af5b1226a24fc9666f7b', '7cab02459b311307b989bd963f2a33daa0f9669ea217dec3fa7c382a4cb3caf5');


INSERT INTO public.imports VALUES (1, 'fz5rqkbpd', 'scores.csv', 'csv', 'owner', 'owner', NULL, '2026-03-01 17:45:00.000014+05:45', 1, NULL, NULL, false);
INSERT INTO public.imports VALUES (2, 'nwqg2tb6z', 'stdin', 'csv', 'owner', 'owner', NULL, '2026-03-01 17:45:00.000015+05:45', 2, '7cab02459b311307b989bd963f2a33daa0f9669ea217dec3fa7c382a4cb3caf5', '7cab02459b311307b989bd963f2a33daa0f9669ea217dec3fa7c382a4cb3caf5', false);


INSERT INTO public.incidents VALUES (1, 'smdkm3kq', 'acknowledged', NULL, '2026-03-01 17:45:00.000071+05:45', NULL, NULL, NULL, NULL);


INSERT INTO public.job_events VALUES (1, 1, 1, 1, '2026-03-01 17:45:00.000021+05:45', 'queued', NULL);
INSERT INTO public.job_events VALUES (2, 1, 1, 1, '2026-03-01 17:45:00.000028+05:45', 'succeeded', NULL);
INSERT INTO public.job_events VALUES (3, 2, 2, 1, '2026-03-01 17:45:00.000032+05:45', 'queued', NULL);
INSERT INTO public.job_events VALUES (4, 2, 2, 1, '2026-03-01 17:45:00.000039+05:45', 'succeeded', NULL);
INSERT INTO public.job_events VALUES (5, 3, 3, 1, '2026-03-01 17:45:00.000043+05:45', 'queued', NULL);
INSERT INTO public.job_events VALUES (6, 3, 3, 1, '2026-03-01 17:45:00.00005+05:45', 'succeeded', NULL);
INSERT INTO public.job_events VALUES (7, 4, 4, 1, '2026-03-01 17:45:00.000054+05:45', 'queued', NULL);
INSERT INTO public.job_events VALUES (8, 4, 4, 1, '2026-03-01 17:45:00.000061+05:45', 'succeeded', NULL);
INSERT INTO public.job_events VALUES (9, 5, 5, 1, '2026-03-01 17:45:00.000065+05:45', 'queued', NULL);
INSERT INTO public.job_events VALUES (10, 5, 5, 1, '2026-03-01 17:45:00.000072+05:45', 'succeeded', NULL);
INSERT INTO public.job_events VALUES (11, 6, 6, 1, '2026-03-01 17:45:00.000076+05:45', 'queued', NULL);
INSERT INTO public.job_events VALUES (12, 6, 6, 1, '2026-03-01 17:45:00.000083+05:45', 'succeeded', NULL);
INSERT INTO public.job_events VALUES (13, 7, 7, 1, '2026-03-01 17:45:00.000087+05:45', 'queued', NULL);
INSERT INTO public.job_events VALUES (14, 7, 7, 1, '2026-03-01 17:45:00.000094+05:45', 'succeeded', NULL);
INSERT INTO public.job_events VALUES (15, 8, 8, 1, '2026-03-01 17:45:00.000103+05:45', 'queued', NULL);
INSERT INTO public.job_events VALUES (16, 8, 8, 1, '2026-03-01 17:45:00.000111+05:45', 'measuring', 'slower at pair 8; B/A 1.498, 1.485 to 1.512');
INSERT INTO public.job_events VALUES (17, 8, 8, 1, '2026-03-01 17:45:00.000111+05:45', 'succeeded', NULL);
INSERT INTO public.job_events VALUES (18, 9, 9, 2, '2026-03-01 18:15:01.000128+05:45', 'queued', NULL);
INSERT INTO public.job_events VALUES (19, 9, 10, 2, '2026-03-01 18:15:01.000128+05:45', 'queued', NULL);
INSERT INTO public.job_events VALUES (20, 9, 9, 2, '2026-03-01 18:15:01.000136+05:45', 'pushing', '1 MB');
INSERT INTO public.job_events VALUES (21, 9, 9, 2, '2026-03-01 18:15:01.000138+05:45', 'queued', 'to try again: dropped');
INSERT INTO public.job_events VALUES (22, 9, 9, 2, '2026-03-01 18:15:01.000145+05:45', 'succeeded', NULL);
INSERT INTO public.job_events VALUES (23, 9, 10, 2, '2026-03-01 18:15:01.000152+05:45', 'failed', 'bad model');
INSERT INTO public.job_events VALUES (24, 10, 11, 1, '2026-03-01 18:15:01.000157+05:45', 'queued', NULL);
INSERT INTO public.job_events VALUES (25, 10, 11, 1, '2026-03-01 18:15:01.000164+05:45', 'succeeded', NULL);
INSERT INTO public.job_events VALUES (26, 11, 12, 1, '2026-03-01 18:15:01.00017+05:45', 'queued', NULL);
INSERT INTO public.job_events VALUES (27, 11, 12, 1, '2026-03-01 18:15:01.000171+05:45', 'cancelled', NULL);
INSERT INTO public.job_events VALUES (28, 12, 13, 1, '2026-03-01 18:15:01.000173+05:45', 'queued', NULL);
INSERT INTO public.job_events VALUES (29, 12, 14, 1, '2026-03-01 18:15:01.000173+05:45', 'queued', NULL);
INSERT INTO public.job_events VALUES (30, 12, 15, 1, '2026-03-01 18:15:01.000173+05:45', 'queued', NULL);


INSERT INTO public.jobs VALUES (1, 1, 1, 'user', NULL, 'succeeded', NULL, 0, 1, true, 1, 'm', 'onnxruntime', 'cpu', '{}', '{}', 1, 0, NULL, '2026-03-01 17:45:00.000021+05:45', '2026-03-01 17:45:00.000028+05:45', NULL, NULL, '{"name":"m","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');
INSERT INTO public.jobs VALUES (2, 2, 1, 'user', NULL, 'succeeded', NULL, 0, 1, true, 1, 'm', 'onnxruntime', 'cpu', '{}', '{}', 1, 0, NULL, '2026-03-01 17:45:00.000032+05:45', '2026-03-01 17:45:00.000039+05:45', NULL, NULL, '{"name":"m","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');
INSERT INTO public.jobs VALUES (3, 3, 1, 'user', NULL, 'succeeded', NULL, 0, 1, true, 1, 'm', 'onnxruntime', 'cpu', '{}', '{}', 1, 0, NULL, '2026-03-01 17:45:00.000043+05:45', '2026-03-01 17:45:00.00005+05:45', NULL, NULL, '{"name":"m","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');
INSERT INTO public.jobs VALUES (4, 4, 1, 'user', NULL, 'succeeded', NULL, 0, 1, true, 1, 'm', 'onnxruntime', 'cpu', '{}', '{}', 1, 0, NULL, '2026-03-01 17:45:00.000054+05:45', '2026-03-01 17:45:00.000061+05:45', NULL, NULL, '{"name":"m","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');
INSERT INTO public.jobs VALUES (5, 5, 1, 'user', NULL, 'succeeded', NULL, 0, 1, true, 1, 'm', 'onnxruntime', 'cpu', '{}', '{}', 1, 0, NULL, '2026-03-01 17:45:00.000065+05:45', '2026-03-01 17:45:00.000072+05:45', NULL, NULL, '{"name":"m","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16","size":14}]}}');
INSERT INTO public.jobs VALUES (6, 6, 1, 'user', NULL, 'succeeded', NULL, 0, 1, true, 1, 'm', 'onnxruntime', 'cpu', '{}', '{}', 1, 0, NULL, '2026-03-01 17:45:00.000076+05:45', '2026-03-01 17:45:00.000083+05:45', NULL, NULL, '{"name":"m","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16","size":14}]}}');
INSERT INTO public.jobs VALUES (7, 7, 1, 'user', NULL, 'succeeded', NULL, 0, 1, true, 1, 'm', 'onnxruntime', 'cpu', '{}', '{}', 1, 0, NULL, '2026-03-01 17:45:00.000087+05:45', '2026-03-01 17:45:00.000094+05:45', NULL, NULL, '{"name":"m","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16","size":14}]}}');
INSERT INTO public.jobs VALUES (8, 8, 1, 'confirmation', NULL, 'succeeded', NULL, -1000001, 2, true, 1, 'm', 'onnxruntime', 'cpu', '{}', '{"alert":"mm2b9ws8","check":"model"}', 1, 0, NULL, '2026-03-01 17:45:00.000103+05:45', '2026-03-01 17:45:00.000111+05:45', NULL, NULL, '{"name":"m","backend":"cpu","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]},"against":{"name":"m","backend":"cpu","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16","size":14}]},"profile":true},"pairing":{"margin_pct":10.0},"profile":true}');
INSERT INTO public.jobs VALUES (10, 9, 2, 'user', NULL, 'failed', NULL, 0, 3, true, 2, 'broken', 'onnxruntime', 'cuda', '{}', '{"note":"it''s \"é\" 100% \\ ; -- 日本","schedule":"nightly"}', 1, 0, 'bad model', '2026-03-01 18:15:01.000128+05:45', '2026-03-01 18:15:01.000152+05:45', NULL, NULL, '{"name":"broken","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');
INSERT INTO public.jobs VALUES (9, 9, 1, 'user', NULL, 'succeeded', NULL, 0, 3, true, 2, 'flaky', 'onnxruntime', 'cuda', '{}', '{"note":"it''s \"é\" 100% \\ ; -- 日本","schedule":"nightly"}', 2, 1, NULL, '2026-03-01 18:15:01.000128+05:45', '2026-03-01 18:15:01.000145+05:45', NULL, NULL, '{"name":"flaky","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');
INSERT INTO public.jobs VALUES (11, 10, 1, 'health', NULL, 'succeeded', NULL, 1000001, 4, true, 1, 'benchfleet health check', 'onnxruntime', 'cpu', '{"threads":1}', '{}', 1, 0, NULL, '2026-03-01 18:15:01.000157+05:45', '2026-03-01 18:15:01.000164+05:45', NULL, NULL, '{"name":"benchfleet health check","model":{"source":"op:conv?batch=1&height=56&width=56&channels=32&out_channels=64&kernel=3&stride=1&padding=same&dtype=fp32","entry":"conv.onnx","files":[{"name":"conv.onnx","sha256":"0b5ca9ef5a2bd08b23ffd9741fd961f2082c79f53f39ecbd589d76d10ec35a1b","size":73932}]},"threads":1,"min_time":0.5,"cooldown":0.0,"max_wait":0.0,"timeout":120.0}');
INSERT INTO public.jobs VALUES (12, 11, 1, 'user', NULL, 'cancelled', NULL, 0, 1, true, 1, 'unwanted', 'onnxruntime', 'cpu', '{}', '{}', 0, 0, NULL, '2026-03-01 18:15:01.00017+05:45', '2026-03-01 18:15:01.000171+05:45', NULL, NULL, '{"name":"unwanted","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');
INSERT INTO public.jobs VALUES (14, 12, 2, 'user', NULL, 'queued', NULL, 0, 1, true, 1, 'waits', 'onnxruntime', 'cpu', '{}', '{}', 0, 0, NULL, '2026-03-01 18:15:01.000173+05:45', NULL, NULL, '2026-03-08 18:15:01.000173+05:45', '{"name":"waits","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');
INSERT INTO public.jobs VALUES (15, 12, 3, 'user', NULL, 'queued', NULL, 0, 1, true, 1, 'last', 'onnxruntime', 'cpu', '{}', '{}', 0, 0, NULL, '2026-03-01 18:15:01.000173+05:45', NULL, NULL, '2026-03-08 18:15:01.000173+05:45', '{"name":"last","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');
INSERT INTO public.jobs VALUES (13, 12, 1, 'user', NULL, 'running', NULL, 0, 1, true, 1, 'runs', 'onnxruntime', 'cpu', '{}', '{}', 1, 0, NULL, '2026-03-01 18:15:01.000173+05:45', NULL, NULL, '2026-03-08 18:15:01.000173+05:45', '{"name":"runs","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');


INSERT INTO public.lab_state VALUES ('e32542010485cf33', '2026-03-01 18:15:01.000155+05:45', NULL, NULL, NULL);


INSERT INTO public.lane_devices VALUES (1, 1, 'cpu');


INSERT INTO public.lanes VALUES (2, '7b76cee0096a028732bd1b445259638c', '	confirming mm2b9ws8', '{"runtime": "onnxruntime", "backend": "cpu", "runs_code": false, "from_owner": false, "selectors": [], "device_id": 1, "against": null, "among": null, "patience_s": null, "avoid": []}', false);
INSERT INTO public.lanes VALUES (3, 'a5e4edbcf64d38f42049618c38695ba9', 'ann', '{"runtime": "onnxruntime", "backend": "cuda", "runs_code": false, "from_owner": false, "selectors": [], "device_id": 2, "against": null, "among": null, "patience_s": null, "avoid": []}', false);
INSERT INTO public.lanes VALUES (4, '80c9d8383baa44a9bae9f21586061504', '	health', '{"runtime": "onnxruntime", "backend": "cpu", "runs_code": false, "from_owner": false, "selectors": [], "device_id": 1, "against": null, "among": null, "patience_s": null, "avoid": []}', false);
INSERT INTO public.lanes VALUES (1, 'baa6531037de1ce6c71fa07e5ba244c7', 'ann', '{"runtime": "onnxruntime", "backend": "cpu", "runs_code": false, "from_owner": false, "selectors": [], "device_id": 1, "against": null, "among": null, "patience_s": null, "avoid": []}', true);


INSERT INTO public.metrics VALUES ('précision', '%', 'higher');


INSERT INTO public.notices VALUES (1, 'alerts:mm2b9ws8', 'benchfleet: 1 incident, 1 new alert (1 slower)', '2026-03-01: model 29a6a9f19463 -> 5bf0a4709c8f
Incident smdkm3kq: 1 series, +49.2% slower
- mm2b9ws8 +49.2% (10.055 to 15.005 ms) m cpu on pixel in ann
  - cause: model, confirmed: model 1.50x (1.48 to 1.51)
  - operators: Conv head (+5 ms)

See them all with: benchfleet incidents', NULL, '2026-03-01 17:45:00.000117+05:45', 0, '2026-03-01 17:45:00.000117+05:45', '[]');
INSERT INTO public.notices VALUES (2, 'summary:wtwttpb6v', 'benchfleet: nightly: 1 succeeded, 1 failed; 0 new alerts', 'Sweep wtwttpb6v: 1 succeeded, 1 failed.

Failed:
- wtwttpb6v.2 broken on gpu0: bad model', '/sweeps/wtwttpb6v', '2026-03-01 18:15:01.000155+05:45', 0, '2026-03-01 18:15:01.000155+05:45', '[]');


INSERT INTO public.paired_verdicts VALUES (8, '{"name": null, "params": {}, "device": null, "runtime": null, "backend": null, "metric": "median_ms", "unit": "ms", "better": "lower", "ratio": 1.4982581870582221, "low": 1.484955824273846, "high": 1.5116792166887856, "difference": null, "difference_low": null, "difference_high": null, "verdict": "slower", "pairs": 8, "margin_pct": 10.0, "a": "m", "b": "m", "a_value": 10.035, "b_value": 15.035, "a_ms": 10.035, "b_ms": 15.035, "job": null, "caveats": [], "profile_a": [{"name": "head", "op_type": "Conv", "provider": "CPU", "ms": 9.0}], "profile_b": [{"name": "head", "op_type": "Conv", "provider": "CPU", "ms": 14.0}], "only_suspect": false, "missing": false, "note": null, "gate_pct": null, "gate": null, "budgets": [], "others": []}');


INSERT INTO public.result_labels VALUES (11, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (11, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (12, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (12, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (13, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (13, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (14, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (14, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (15, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (15, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (16, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (16, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (17, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (17, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (18, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (18, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (19, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (19, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (20, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (20, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (21, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (21, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (22, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (22, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (23, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (23, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (24, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (24, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (25, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (25, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (26, 'alert', 'mm2b9ws8', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (26, 'check', 'model', '2026-03-01 17:45:00.00011+05:45');
INSERT INTO public.result_labels VALUES (27, 'note', 'it''s "é" 100% \ ; -- 日本', '2026-03-01 18:15:01.000144+05:45');
INSERT INTO public.result_labels VALUES (27, 'schedule', 'nightly', '2026-03-01 18:15:01.000144+05:45');


INSERT INTO public.result_profiles VALUES (11, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO public.result_profiles VALUES (12, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
INSERT INTO public.result_profiles VALUES (13, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO public.result_profiles VALUES (14, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
INSERT INTO public.result_profiles VALUES (15, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO public.result_profiles VALUES (16, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
INSERT INTO public.result_profiles VALUES (17, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO public.result_profiles VALUES (18, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
INSERT INTO public.result_profiles VALUES (19, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO public.result_profiles VALUES (20, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
INSERT INTO public.result_profiles VALUES (21, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO public.result_profiles VALUES (22, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
INSERT INTO public.result_profiles VALUES (23, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO public.result_profiles VALUES (24, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
INSERT INTO public.result_profiles VALUES (25, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO public.result_profiles VALUES (26, '[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');


INSERT INTO public.result_samples VALUES (4, '[10.1, 10.11, 10.1, 10.11, 10.1, 10.11, 10.1, 10.11, 10.1, 10.11, 10.1, 10.11, 10.1, 10.11, 10.1, 10.11, 10.1, 10.11, 10.1, 10.11]', '[]', NULL);
INSERT INTO public.result_samples VALUES (5, '[9.8, 9.81, 9.8, 9.81, 9.8, 9.81, 9.8, 9.81, 9.8, 9.81, 9.8, 9.81, 9.8, 9.81, 9.8, 9.81, 9.8, 9.81, 9.8, 9.81]', '[]', NULL);
INSERT INTO public.result_samples VALUES (6, '[10.0, 10.01, 10.0, 10.01, 10.0, 10.01, 10.0, 10.01, 10.0, 10.01, 10.0, 10.01, 10.0, 10.01, 10.0, 10.01, 10.0, 10.01, 10.0, 10.01]', '[]', NULL);
INSERT INTO public.result_samples VALUES (7, '[10.3, 10.31, 10.3, 10.31, 10.3, 10.31, 10.3, 10.31, 10.3, 10.31, 10.3, 10.31, 10.3, 10.31, 10.3, 10.31, 10.3, 10.31, 10.3, 10.31]', '[]', NULL);
INSERT INTO public.result_samples VALUES (8, '[15.1, 15.11, 15.1, 15.11, 15.1, 15.11, 15.1, 15.11, 15.1, 15.11, 15.1, 15.11, 15.1, 15.11, 15.1, 15.11, 15.1, 15.11, 15.1, 15.11]', '[]', NULL);
INSERT INTO public.result_samples VALUES (9, '[14.8, 14.81, 14.8, 14.81, 14.8, 14.81, 14.8, 14.81, 14.8, 14.81, 14.8, 14.81, 14.8, 14.81, 14.8, 14.81, 14.8, 14.81, 14.8, 14.81]', '[]', NULL);
INSERT INTO public.result_samples VALUES (10, '[15.0, 15.01, 15.0, 15.01, 15.0, 15.01, 15.0, 15.01, 15.0, 15.01, 15.0, 15.01, 15.0, 15.01, 15.0, 15.01, 15.0, 15.01, 15.0, 15.01]', '[]', NULL);
INSERT INTO public.result_samples VALUES (11, '[10.0,10.0,10.0,10.0,10.0,10.0,10.0,10.0,10.0,10.0]', '[]', NULL);
INSERT INTO public.result_samples VALUES (12, '[15.0,15.0,15.0,15.0,15.0,15.0,15.0,15.0,15.0,15.0]', '[]', NULL);
INSERT INTO public.result_samples VALUES (13, '[10.01,10.01,10.01,10.01,10.01,10.01,10.01,10.01,10.01,10.01]', '[]', NULL);
INSERT INTO public.result_samples VALUES (14, '[15.01,15.01,15.01,15.01,15.01,15.01,15.01,15.01,15.01,15.01]', '[]', NULL);
INSERT INTO public.result_samples VALUES (15, '[10.02,10.02,10.02,10.02,10.02,10.02,10.02,10.02,10.02,10.02]', '[]', NULL);
INSERT INTO public.result_samples VALUES (16, '[15.02,15.02,15.02,15.02,15.02,15.02,15.02,15.02,15.02,15.02]', '[]', NULL);
INSERT INTO public.result_samples VALUES (17, '[10.03,10.03,10.03,10.03,10.03,10.03,10.03,10.03,10.03,10.03]', '[]', NULL);
INSERT INTO public.result_samples VALUES (18, '[15.03,15.03,15.03,15.03,15.03,15.03,15.03,15.03,15.03,15.03]', '[]', NULL);
INSERT INTO public.result_samples VALUES (19, '[10.04,10.04,10.04,10.04,10.04,10.04,10.04,10.04,10.04,10.04]', '[]', NULL);
INSERT INTO public.result_samples VALUES (20, '[15.04,15.04,15.04,15.04,15.04,15.04,15.04,15.04,15.04,15.04]', '[]', NULL);
INSERT INTO public.result_samples VALUES (21, '[10.05,10.05,10.05,10.05,10.05,10.05,10.05,10.05,10.05,10.05]', '[]', NULL);
INSERT INTO public.result_samples VALUES (22, '[15.05,15.05,15.05,15.05,15.05,15.05,15.05,15.05,15.05,15.05]', '[]', NULL);
INSERT INTO public.result_samples VALUES (23, '[10.06,10.06,10.06,10.06,10.06,10.06,10.06,10.06,10.06,10.06]', '[]', NULL);
INSERT INTO public.result_samples VALUES (24, '[15.06,15.06,15.06,15.06,15.06,15.06,15.06,15.06,15.06,15.06]', '[]', NULL);
INSERT INTO public.result_samples VALUES (25, '[10.07,10.07,10.07,10.07,10.07,10.07,10.07,10.07,10.07,10.07]', '[]', NULL);
INSERT INTO public.result_samples VALUES (26, '[15.07,15.07,15.07,15.07,15.07,15.07,15.07,15.07,15.07,15.07]', '[]', NULL);
INSERT INTO public.result_samples VALUES (27, '[0.30000000000000004, 1e-09, 3.0]', '[9.5]', NULL);
INSERT INTO public.result_samples VALUES (28, '[1.0, 2.0, 3.0]', '[]', NULL);


INSERT INTO public.results VALUES (1, 'scored', 1, 'csv', 'user', true, false, false, 'owner', '{}', 'fz5rqkbpd', NULL, NULL, NULL, '2025-01-01 05:45:00+05:45', '2025-01-01 05:45:00+05:45', NULL, NULL, NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"pr\u00e9cision": -0.5}', NULL, NULL, 'unknown', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (3, 'rcc0ce895cac6dfc71886', 3, 'csv', 'user', true, true, true, 'owner', '{}', 'nwqg2tb6z', NULL, NULL, NULL, NULL, '2026-03-01 17:45:00.000014+05:45', NULL, NULL, NULL, NULL, 0.30000000000000004, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'unknown', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (4, 'hcvd89g7jqnwtz', 4, 'measured', 'user', true, false, false, 'ann', '{"shelf": "top"}', NULL, NULL, 'vkrnxgdzd', 1, '2026-03-01 17:45:00.000027+05:45', '2026-03-01 17:45:00.000027+05:45', '1', '/models/m.onnx', '29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404', 20, 10.105, 10.105, 10.1, 10.11, 10.11, 10.11, 0.005129891760425661, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb": 1.71661376953125e-05}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (5, 'xzd3grr6762fcv', 4, 'measured', 'user', true, false, false, 'ann', '{"shelf": "top"}', NULL, NULL, 'p3sdp398s', 1, '2026-03-01 17:45:00.000038+05:45', '2026-03-01 17:45:00.000038+05:45', '1', '/models/m.onnx', '29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404', 20, 9.805000000000001, 9.805, 9.8, 9.81, 9.81, 9.81, 0.005129891760425661, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb": 1.71661376953125e-05}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (6, 'dbjxjf54rbf2c2', 4, 'measured', 'user', true, false, false, 'ann', '{"shelf": "top"}', NULL, NULL, 'dpg4vj78z', 1, '2026-03-01 17:45:00.000049+05:45', '2026-03-01 17:45:00.000049+05:45', '1', '/models/m.onnx', '29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404', 20, 10.004999999999999, 10.004999999999999, 10, 10.01, 10.01, 10.01, 0.005129891760425661, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb": 1.71661376953125e-05}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (7, 'pnkmnt2z76wr25', 4, 'measured', 'user', true, false, false, 'ann', '{"shelf": "top"}', NULL, NULL, 's4gpc64c2', 1, '2026-03-01 17:45:00.00006+05:45', '2026-03-01 17:45:00.00006+05:45', '1', '/models/m.onnx', '29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404', 20, 10.305000000000001, 10.305, 10.3, 10.31, 10.31, 10.31, 0.005129891760425661, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb": 1.71661376953125e-05}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (8, 'rmjmtznc9fqnb9', 4, 'measured', 'user', true, false, false, 'ann', '{"shelf": "top"}', NULL, NULL, 'rdscvzbws', 1, '2026-03-01 17:45:00.000071+05:45', '2026-03-01 17:45:00.000071+05:45', '1', '/models/m.onnx', '5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16', 20, 15.104999999999999, 15.105, 15.1, 15.11, 15.11, 15.11, 0.005129891760425661, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb": 1.33514404296875e-05}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (9, 'f4pbb3g6bfnwfd', 4, 'measured', 'user', true, false, false, 'ann', '{"shelf": "top"}', NULL, NULL, 'nsrtg34w3', 1, '2026-03-01 17:45:00.000082+05:45', '2026-03-01 17:45:00.000082+05:45', '1', '/models/m.onnx', '5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16', 20, 14.805000000000001, 14.805, 14.8, 14.81, 14.81, 14.81, 0.005129891760425661, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb": 1.33514404296875e-05}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (10, 'rvtkpk2srm2x69', 4, 'measured', 'user', true, false, false, 'ann', '{"shelf": "top"}', NULL, NULL, 'zpw9jrtfj', 1, '2026-03-01 17:45:00.000093+05:45', '2026-03-01 17:45:00.000093+05:45', '1', '/models/m.onnx', '5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16', 20, 15.005, 15.004999999999999, 15, 15.01, 15.01, 15.01, 0.005129891760425661, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb": 1.33514404296875e-05}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (11, 'k2khnjv6nnffn7', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404', 10, 10, 10, 10, 10, 10, 10, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000171661376953125}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (12, 'x49c44qh5dfrtw', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16', 10, 15, 15, 15, 15, 15, 15, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000133514404296875}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (13, 'xtz22mhr3jnkfm', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404', 10, 10.01, 10.01, 10.01, 10.01, 10.01, 10.01, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000171661376953125}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (14, 'j6mv69wvpzx28s', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16', 10, 15.01, 15.01, 15.01, 15.01, 15.01, 15.01, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000133514404296875}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (15, 'mgjw26r9h4rzrc', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404', 10, 10.02, 10.02, 10.02, 10.02, 10.02, 10.02, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000171661376953125}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (16, 'tbt94mzrv8wtpf', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16', 10, 15.02, 15.02, 15.02, 15.02, 15.02, 15.02, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000133514404296875}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (17, 'w7js4whpwkwzbr', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404', 10, 10.03, 10.03, 10.03, 10.03, 10.03, 10.03, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000171661376953125}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (18, 'mbj8rcp5wgd8xr', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16', 10, 15.03, 15.03, 15.03, 15.03, 15.03, 15.03, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000133514404296875}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (19, 'f946g5jvgc2x7m', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404', 10, 10.04, 10.04, 10.04, 10.04, 10.04, 10.04, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000171661376953125}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (20, 'bxn5dnssvdvgvh', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16', 10, 15.04, 15.04, 15.04, 15.04, 15.04, 15.04, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000133514404296875}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (21, 'hpc7dtfss9qmdg', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404', 10, 10.05, 10.05, 10.05, 10.05, 10.05, 10.05, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000171661376953125}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (22, 'szk4x2r2xmdrmh', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16', 10, 15.05, 15.05, 15.05, 15.05, 15.05, 15.05, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000133514404296875}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (23, 'tjj66xgsks9c8r', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404', 10, 10.06, 10.06, 10.06, 10.06, 10.06, 10.06, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000171661376953125}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (2, 'r52883bd03ac540246ee0', 2, 'csv', 'user', true, false, false, 'owner', '{}', 'nwqg2tb6z', NULL, NULL, NULL, '2025-01-01 05:45:00+05:45', '2025-01-01 05:45:00+05:45', NULL, NULL, NULL, NULL, 1e-09, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'unknown', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (24, 'st8t5nkgfft5rc', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16', 10, 15.06, 15.06, 15.06, 15.06, 15.06, 15.06, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000133514404296875}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (25, 'gfrk7ps5kcq98j', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404', 10, 10.07, 10.07, 10.07, 10.07, 10.07, 10.07, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000171661376953125}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (26, 'ftmh22n292nv22', 4, 'measured', 'confirmation', true, false, false, 'ann', '{"shelf":"top"}', NULL, NULL, 'd833ct7rj', 1, '2026-03-01 17:45:00.00011+05:45', '2026-03-01 17:45:00.00011+05:45', '1', '/models/m.onnx', '5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16', 10, 15.07, 15.07, 15.07, 15.07, 15.07, 15.07, 0, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb":0.0000133514404296875}', 0, NULL, 'valid', '[]', '{}', NULL, NULL);
INSERT INTO public.results VALUES (27, 'fgqxcvc5pzcz89', 5, 'measured', 'user', true, false, false, 'ann', '{}', NULL, NULL, 'wtwttpb6v', 1, '2026-03-01 18:15:01.000144+05:45', '2026-03-01 18:15:01.000144+05:45', '1', '/models/m.onnx', '29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404', 3, 1.1000000003333332, 0.30000000000000004, 1e-09, 3, 2.46, 2.9459999999999997, 1.6522711638529552, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb": 1.71661376953125e-05}', 0, NULL, 'unknown', '[]', '{"a": [1, null]}', NULL, NULL);
INSERT INTO public.results VALUES (28, 'nt7cmz37wdj9rz', 6, 'measured', 'health', true, false, false, 'benchfleet', '{"shelf": "top"}', NULL, NULL, 'dbfcgb788', 1, '2026-03-01 18:15:01.000163+05:45', '2026-03-01 18:15:01.000163+05:45', '1', 'op:conv?batch=1&height=56&width=56&channels=32&out_channels=64&kernel=3&stride=1&padding=same&dtype=fp32', '0b5ca9ef5a2bd08b23ffd9741fd961f2082c79f53f39ecbd589d76d10ec35a1b', 3, 2, 2, 1, 3, 2.8, 2.98, 1, NULL, NULL, NULL, NULL, NULL, NULL, '{"model_size_mb": 0.07050704956054688}', 0, NULL, 'unknown', '[]', '{}', NULL, NULL);


INSERT INTO public.schedules VALUES (1, 'nightly', NULL, '30 12 1 3 *', 'UTC', '["/models/m.onnx"]', '[]', NULL, 'ann', 2, false, '2027-03-01 18:15:00+05:45', 1, '2026-03-01 17:45:00.00012+05:45', NULL, '{"name": "nightly", "cases": [{"case": {"name": "flaky", "model": {"source": "/models/m.onnx", "entry": "m.onnx", "files": [{"name": "m.onnx", "sha256": "29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404", "size": 18}]}}, "devices": ["gpu0"], "labels": {"note": "it''s \"\u00e9\" 100% \\ ; -- \u65e5\u672c"}}, {"case": {"name": "broken", "model": {"source": "/models/m.onnx", "entry": "m.onnx", "files": [{"name": "m.onnx", "sha256": "29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404", "size": 18}]}}, "devices": ["gpu0"], "labels": {"note": "it''s \"\u00e9\" 100% \\ ; -- \u65e5\u672c"}}]}');


INSERT INTO public.series VALUES (1, '74630b9b6120ea10', '0ea9b85402db7b6365729adff9530877', 'owner', 'asr', NULL, NULL, '{}', NULL, NULL, NULL, 0);
INSERT INTO public.series VALUES (3, 'de228421d1e51693', '98cbde1b27ec80537851fdc7036659e2', 'owner', 'undated', NULL, NULL, '{}', NULL, NULL, NULL, 1);
INSERT INTO public.series VALUES (4, 'd42a29391f0df7e7', '0a33fbab7d8c9a788a1141cabd2fa27b', 'ann', 'm', 'onnxruntime', 'cpu', '{}', 1, NULL, NULL, 7);
INSERT INTO public.series VALUES (5, '78612a7e83d71da1', '1c10fb137a743b47625e66c05794078d', 'nightly', 'flaky', 'onnxruntime', 'cuda', '{}', 2, NULL, NULL, 0);
INSERT INTO public.series VALUES (6, 'f354659525c70995', 'd48185b883db548dcf1b530bdf70f506', 'benchfleet', 'benchfleet health check', 'onnxruntime', 'cpu', '{"threads": 1}', 1, NULL, NULL, 0);
INSERT INTO public.series VALUES (2, 'e3fdbcc1d5970e94', 'ee81eed36b1e6160ebd08e76bd975052', 'owner', 'old', NULL, NULL, '{}', 3, NULL, NULL, 2);


INSERT INTO public.sessions VALUES ('8fec0e51e315fc5dfafa79068ecf356b44df60d2c4c56bbc100d4f96ad26db2f', 2, '2026-03-15 17:45:00.000008+05:45');


INSERT INTO public.shares VALUES ('	confirming mm2b9ws8', '2026-03-01 17:45:00.000107+05:45', NULL);
INSERT INTO public.shares VALUES ('	health', '2026-03-01 18:15:01.00016+05:45', NULL);
INSERT INTO public.shares VALUES ('ann', '2026-03-01 18:15:01.000176+05:45', NULL);


INSERT INTO public.sweeps VALUES (1, 'vkrnxgdzd', 'sweep', 'ann', 'ann', false, 'ann', NULL, '2026-03-01 17:45:00.000021+05:45', NULL, NULL, NULL);
INSERT INTO public.sweeps VALUES (2, 'p3sdp398s', 'sweep', 'ann', 'ann', false, 'ann', NULL, '2026-03-01 17:45:00.000032+05:45', NULL, NULL, NULL);
INSERT INTO public.sweeps VALUES (3, 'dpg4vj78z', 'sweep', 'ann', 'ann', false, 'ann', NULL, '2026-03-01 17:45:00.000043+05:45', NULL, NULL, NULL);
INSERT INTO public.sweeps VALUES (4, 's4gpc64c2', 'sweep', 'ann', 'ann', false, 'ann', NULL, '2026-03-01 17:45:00.000054+05:45', NULL, NULL, NULL);
INSERT INTO public.sweeps VALUES (5, 'rdscvzbws', 'sweep', 'ann', 'ann', false, 'ann', NULL, '2026-03-01 17:45:00.000065+05:45', NULL, NULL, NULL);
INSERT INTO public.sweeps VALUES (6, 'nsrtg34w3', 'sweep', 'ann', 'ann', false, 'ann', NULL, '2026-03-01 17:45:00.000076+05:45', NULL, NULL, NULL);
INSERT INTO public.sweeps VALUES (7, 'zpw9jrtfj', 'sweep', 'ann', 'ann', false, 'ann', NULL, '2026-03-01 17:45:00.000087+05:45', NULL, NULL, NULL);
INSERT INTO public.sweeps VALUES (8, 'd833ct7rj', 'confirm mm2b9ws8', 'ann', 'ann', false, '	confirming mm2b9ws8', NULL, '2026-03-01 17:45:00.000103+05:45', NULL, NULL, NULL);
INSERT INTO public.sweeps VALUES (9, 'wtwttpb6v', 'nightly', 'nightly', 'ann', false, 'ann', NULL, '2026-03-01 18:15:01.000128+05:45', NULL, NULL, NULL);
INSERT INTO public.sweeps VALUES (10, 'dbfcgb788', 'check pixel', 'benchfleet', 'benchfleet', true, '	health', NULL, '2026-03-01 18:15:01.000157+05:45', NULL, NULL, NULL);
INSERT INTO public.sweeps VALUES (11, 'g28pjn67q', 'sweep', 'ann', 'ann', false, 'ann', NULL, '2026-03-01 18:15:01.00017+05:45', NULL, NULL, NULL);
INSERT INTO public.sweeps VALUES (12, 'gdndhpgjr', 'sweep', 'ann', 'ann', false, 'ann', NULL, '2026-03-01 18:15:01.000173+05:45', NULL, NULL, NULL);


INSERT INTO public.tokens VALUES (1, 'w', 'worker', '6fd893664fc62cc0192e804e3f69283011ab53cb03dda88e59747eae7d9dbc2d', '2026-03-01 17:45:00.000003+05:45', NULL, NULL);
INSERT INTO public.tokens VALUES (2, 'ann', 'submit', '53ac35ed52ad6ba3676fad2416719acd1443ef9e13327dc95205e5e084ffa6b6', '2026-03-01 17:45:00.000004+05:45', NULL, NULL);
INSERT INTO public.tokens VALUES (3, 'gone', 'read', '0ed11f26058e677d07b2f1feba28ebade6edea194b23231b656f7f35063bfb38', '2026-03-01 17:45:00.000005+05:45', '2026-03-01 17:45:00.000006+05:45', NULL);


INSERT INTO public.unpooled VALUES (7, 1, '2025-01-01 05:45:00+05:45');
INSERT INTO public.unpooled VALUES (8, 1, '2025-01-01 05:45:00+05:45');


INSERT INTO public.uploads VALUES (1, 2, '5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16', 4096, NULL);


INSERT INTO public.workers VALUES ('w', 1, '0', 'nobody', '2026-03-01 18:15:01.000122+05:45', '2026-03-01 18:15:31.000122+05:45', NULL, NULL);


SELECT pg_catalog.setval('public.alerts_id_seq', 2, true);


SELECT pg_catalog.setval('public.decisions_id_seq', 1, true);


SELECT pg_catalog.setval('public.devices_id_seq', 3, true);


SELECT pg_catalog.setval('public.edits_id_seq', 3, true);


SELECT pg_catalog.setval('public.firings_id_seq', 1, true);


SELECT pg_catalog.setval('public.health_checks_id_seq', 1, true);


SELECT pg_catalog.setval('public.imports_id_seq', 2, true);


SELECT pg_catalog.setval('public.incidents_id_seq', 1, true);


SELECT pg_catalog.setval('public.job_events_id_seq', 30, true);


SELECT pg_catalog.setval('public.jobs_id_seq', 15, true);


SELECT pg_catalog.setval('public.lanes_id_seq', 4, true);


SELECT pg_catalog.setval('public.notices_id_seq', 2, true);


SELECT pg_catalog.setval('public.results_id_seq', 28, true);


SELECT pg_catalog.setval('public.schedules_id_seq', 1, true);


SELECT pg_catalog.setval('public.series_id_seq', 6, true);


SELECT pg_catalog.setval('public.sweeps_id_seq', 12, true);


SELECT pg_catalog.setval('public.tokens_id_seq', 3, true);


SELECT pg_catalog.setval('public.unpooled_id_seq', 8, true);


SELECT pg_catalog.setval('public.uploads_id_seq', 1, true);


ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkey PRIMARY KEY (version_num);


ALTER TABLE ONLY public.alert_thresholds
    ADD CONSTRAINT pk_alert_thresholds PRIMARY KEY (name, metric);


ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT pk_alerts PRIMARY KEY (id);


ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT pk_attempts PRIMARY KEY (id);


ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT pk_decisions PRIMARY KEY (id);


ALTER TABLE ONLY public.devices
    ADD CONSTRAINT pk_devices PRIMARY KEY (id);


ALTER TABLE ONLY public.edits
    ADD CONSTRAINT pk_edits PRIMARY KEY (id);


ALTER TABLE ONLY public.firings
    ADD CONSTRAINT pk_firings PRIMARY KEY (id);


ALTER TABLE ONLY public.fleet_revision
    ADD CONSTRAINT pk_fleet_revision PRIMARY KEY (value);


ALTER TABLE ONLY public.health_checks
    ADD CONSTRAINT pk_health_checks PRIMARY KEY (id);


ALTER TABLE ONLY public.imported_files
    ADD CONSTRAINT pk_imported_files PRIMARY KEY (mark, lineage);


ALTER TABLE ONLY public.imports
    ADD CONSTRAINT pk_imports PRIMARY KEY (id);


ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT pk_incidents PRIMARY KEY (id);


ALTER TABLE ONLY public.job_events
    ADD CONSTRAINT pk_job_events PRIMARY KEY (id);


ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT pk_jobs PRIMARY KEY (id);


ALTER TABLE ONLY public.lab_state
    ADD CONSTRAINT pk_lab_state PRIMARY KEY (uid);


ALTER TABLE ONLY public.lane_devices
    ADD CONSTRAINT pk_lane_devices PRIMARY KEY (lane_id, device_id);


ALTER TABLE ONLY public.lanes
    ADD CONSTRAINT pk_lanes PRIMARY KEY (id);


ALTER TABLE ONLY public.metrics
    ADD CONSTRAINT pk_metrics PRIMARY KEY (name);


ALTER TABLE ONLY public.notices
    ADD CONSTRAINT pk_notices PRIMARY KEY (id);


ALTER TABLE ONLY public.paired_verdicts
    ADD CONSTRAINT pk_paired_verdicts PRIMARY KEY (job_id);


ALTER TABLE ONLY public.result_labels
    ADD CONSTRAINT pk_result_labels PRIMARY KEY (result_id, key);


ALTER TABLE ONLY public.result_profiles
    ADD CONSTRAINT pk_result_profiles PRIMARY KEY (result_id);


ALTER TABLE ONLY public.result_samples
    ADD CONSTRAINT pk_result_samples PRIMARY KEY (result_id);


ALTER TABLE ONLY public.results
    ADD CONSTRAINT pk_results PRIMARY KEY (id);


ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT pk_schedules PRIMARY KEY (id);


ALTER TABLE ONLY public.series
    ADD CONSTRAINT pk_series PRIMARY KEY (id);


ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT pk_sessions PRIMARY KEY (sha256);


ALTER TABLE ONLY public.shares
    ADD CONSTRAINT pk_shares PRIMARY KEY (name);


ALTER TABLE ONLY public.sweeps
    ADD CONSTRAINT pk_sweeps PRIMARY KEY (id);


ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT pk_tokens PRIMARY KEY (id);


ALTER TABLE ONLY public.unpooled
    ADD CONSTRAINT pk_unpooled PRIMARY KEY (id);


ALTER TABLE ONLY public.uploads
    ADD CONSTRAINT pk_uploads PRIMARY KEY (id);


ALTER TABLE ONLY public.workers
    ADD CONSTRAINT pk_workers PRIMARY KEY (name);


ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT uq_alerts_uid UNIQUE (uid);


ALTER TABLE ONLY public.devices
    ADD CONSTRAINT uq_devices_key UNIQUE (key);


ALTER TABLE ONLY public.devices
    ADD CONSTRAINT uq_devices_name UNIQUE (name);


ALTER TABLE ONLY public.firings
    ADD CONSTRAINT uq_firings_schedule_id_due_at UNIQUE (schedule_id, due_at);


ALTER TABLE ONLY public.health_checks
    ADD CONSTRAINT uq_health_checks_job_id UNIQUE (job_id);


ALTER TABLE ONLY public.imports
    ADD CONSTRAINT uq_imports_uid UNIQUE (uid);


ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT uq_incidents_uid UNIQUE (uid);


ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT uq_jobs_sweep_id_number UNIQUE (sweep_id, number);


ALTER TABLE ONLY public.lanes
    ADD CONSTRAINT uq_lanes_key UNIQUE (key);


ALTER TABLE ONLY public.notices
    ADD CONSTRAINT uq_notices_key UNIQUE (key);


ALTER TABLE ONLY public.results
    ADD CONSTRAINT uq_results_uid UNIQUE (uid);


ALTER TABLE ONLY public.series
    ADD CONSTRAINT uq_series_key UNIQUE (key);


ALTER TABLE ONLY public.sweeps
    ADD CONSTRAINT uq_sweeps_submitter_request_id UNIQUE (submitter, request_id);


ALTER TABLE ONLY public.sweeps
    ADD CONSTRAINT uq_sweeps_uid UNIQUE (uid);


ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT uq_tokens_sha256 UNIQUE (sha256);


CREATE INDEX ix_alerts_announced ON public.alerts USING btree (announced);


CREATE INDEX ix_alerts_changed_at_id ON public.alerts USING btree (changed_at, id);


CREATE INDEX ix_alerts_found_by ON public.alerts USING btree (found_by);


CREATE INDEX ix_alerts_grouped ON public.alerts USING btree (grouped);


CREATE INDEX ix_alerts_incident ON public.alerts USING btree (incident);


CREATE INDEX ix_alerts_rerun ON public.alerts USING btree (rerun);


CREATE INDEX ix_alerts_series_id ON public.alerts USING btree (series_id);


CREATE INDEX ix_attempts_job_id ON public.attempts USING btree (job_id);


CREATE INDEX ix_attempts_log_collected_at_ended_at ON public.attempts USING btree (log_collected_at, ended_at);


CREATE INDEX ix_attempts_status_ended_at ON public.attempts USING btree (status, ended_at);


CREATE INDEX ix_decisions_subject ON public.decisions USING btree (subject);


CREATE INDEX ix_decisions_uid ON public.decisions USING btree (uid);


CREATE INDEX ix_devices_kind ON public.devices USING btree (kind);


CREATE INDEX ix_devices_temperature_c_id ON public.devices USING btree (temperature_c, id);


CREATE INDEX ix_devices_worker ON public.devices USING btree (worker);


CREATE INDEX ix_firings_reported ON public.firings USING btree (reported);


CREATE INDEX ix_firings_schedule_id_id ON public.firings USING btree (schedule_id, id);


CREATE INDEX ix_firings_sweep_id ON public.firings USING btree (sweep_id);


CREATE INDEX ix_health_checks_device_id_id ON public.health_checks USING btree (device_id, id);


CREATE INDEX ix_imports_content ON public.imports USING btree (content);


CREATE INDEX ix_incidents_changed_at_id ON public.incidents USING btree (changed_at, id);


CREATE INDEX ix_incidents_part_of ON public.incidents USING btree (part_of);


CREATE INDEX ix_job_events_job_id ON public.job_events USING btree (job_id);


CREATE INDEX ix_job_events_sweep_id_id ON public.job_events USING btree (sweep_id, id);


CREATE INDEX ix_jobs_expires_at ON public.jobs USING btree (expires_at);


CREATE INDEX ix_jobs_lane_order ON public.jobs USING btree (lane_id, state, priority DESC, id);


CREATE INDEX ix_jobs_sweep_id_state ON public.jobs USING btree (sweep_id, state);


CREATE INDEX ix_lane_devices_device_id ON public.lane_devices USING btree (device_id);


CREATE INDEX ix_lanes_open ON public.lanes USING btree (open);


CREATE INDEX ix_notices_due_at ON public.notices USING btree (due_at);


CREATE INDEX ix_result_labels_key_value_ordered_at_result_id ON public.result_labels USING btree (key, value, ordered_at, result_id);


CREATE INDEX ix_results_import_id_ordered_at_id ON public.results USING btree (import_id, ordered_at, id);


CREATE INDEX ix_results_ordered_at_id ON public.results USING btree (ordered_at, id);


CREATE INDEX ix_results_restored_by ON public.results USING btree (restored_by);


CREATE INDEX ix_results_series_id_ordered_at_id ON public.results USING btree (series_id, ordered_at, id);


CREATE INDEX ix_results_suspect ON public.results USING btree (sweep, job_number, final) WHERE (validity = 'suspect'::text);


CREATE INDEX ix_results_sweep_job_number_id ON public.results USING btree (sweep, job_number, id);


CREATE INDEX ix_series_device_id ON public.series USING btree (device_id);


CREATE INDEX ix_series_name ON public.series USING btree (name);


CREATE INDEX ix_series_project ON public.series USING btree (project);


CREATE INDEX ix_series_stale_since ON public.series USING btree (stale_since);


CREATE UNIQUE INDEX ix_series_uid ON public.series USING btree (uid);


CREATE INDEX ix_sweeps_change ON public.sweeps USING btree (change);


CREATE INDEX ix_uploads_sha256 ON public.uploads USING btree (sha256);


CREATE INDEX ix_uploads_token_id_size ON public.uploads USING btree (token_id, size);


CREATE UNIQUE INDEX one_live_attempt_per_device ON public.attempts USING btree (device_id) WHERE (ended_at IS NULL);


CREATE UNIQUE INDEX one_live_attempt_per_job ON public.attempts USING btree (job_id) WHERE ((ended_at IS NULL) AND (NOT abandoned));


CREATE UNIQUE INDEX one_pending_check_per_device ON public.health_checks USING btree (device_id) WHERE (ended_at IS NULL);


CREATE UNIQUE INDEX one_schedule_per_name ON public.schedules USING btree (name) WHERE (removed_at IS NULL);


CREATE UNIQUE INDEX one_valid_token_per_name ON public.tokens USING btree (name) WHERE (revoked_at IS NULL);


ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT fk_alerts_series_id FOREIGN KEY (series_id) REFERENCES public.series(id);


ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT fk_attempts_device_id FOREIGN KEY (device_id) REFERENCES public.devices(id);


ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT fk_attempts_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id);


ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT fk_attempts_worker FOREIGN KEY (worker) REFERENCES public.workers(name);


ALTER TABLE ONLY public.devices
    ADD CONSTRAINT fk_devices_worker FOREIGN KEY (worker) REFERENCES public.workers(name);


ALTER TABLE ONLY public.firings
    ADD CONSTRAINT fk_firings_schedule_id FOREIGN KEY (schedule_id) REFERENCES public.schedules(id);


ALTER TABLE ONLY public.firings
    ADD CONSTRAINT fk_firings_sweep_id FOREIGN KEY (sweep_id) REFERENCES public.sweeps(id);


ALTER TABLE ONLY public.health_checks
    ADD CONSTRAINT fk_health_checks_device_id FOREIGN KEY (device_id) REFERENCES public.devices(id);


ALTER TABLE ONLY public.health_checks
    ADD CONSTRAINT fk_health_checks_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id);


ALTER TABLE ONLY public.job_events
    ADD CONSTRAINT fk_job_events_device_id FOREIGN KEY (device_id) REFERENCES public.devices(id);


ALTER TABLE ONLY public.job_events
    ADD CONSTRAINT fk_job_events_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id);


ALTER TABLE ONLY public.job_events
    ADD CONSTRAINT fk_job_events_sweep_id FOREIGN KEY (sweep_id) REFERENCES public.sweeps(id);


ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT fk_jobs_device_id FOREIGN KEY (device_id) REFERENCES public.devices(id);


ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT fk_jobs_lane_id FOREIGN KEY (lane_id) REFERENCES public.lanes(id);


ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT fk_jobs_sweep_id FOREIGN KEY (sweep_id) REFERENCES public.sweeps(id);


ALTER TABLE ONLY public.lane_devices
    ADD CONSTRAINT fk_lane_devices_device_id FOREIGN KEY (device_id) REFERENCES public.devices(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.lane_devices
    ADD CONSTRAINT fk_lane_devices_lane_id FOREIGN KEY (lane_id) REFERENCES public.lanes(id);


ALTER TABLE ONLY public.lanes
    ADD CONSTRAINT fk_lanes_share FOREIGN KEY (share) REFERENCES public.shares(name);


ALTER TABLE ONLY public.paired_verdicts
    ADD CONSTRAINT fk_paired_verdicts_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id);


ALTER TABLE ONLY public.result_labels
    ADD CONSTRAINT fk_result_labels_result_id FOREIGN KEY (result_id) REFERENCES public.results(id);


ALTER TABLE ONLY public.result_profiles
    ADD CONSTRAINT fk_result_profiles_result_id FOREIGN KEY (result_id) REFERENCES public.results(id);


ALTER TABLE ONLY public.result_samples
    ADD CONSTRAINT fk_result_samples_result_id FOREIGN KEY (result_id) REFERENCES public.results(id);


ALTER TABLE ONLY public.results
    ADD CONSTRAINT fk_results_series_id FOREIGN KEY (series_id) REFERENCES public.series(id);


ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT fk_schedules_token_id FOREIGN KEY (token_id) REFERENCES public.tokens(id);


ALTER TABLE ONLY public.series
    ADD CONSTRAINT fk_series_device_id FOREIGN KEY (device_id) REFERENCES public.devices(id);


ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT fk_sessions_token_id FOREIGN KEY (token_id) REFERENCES public.tokens(id);


ALTER TABLE ONLY public.sweeps
    ADD CONSTRAINT fk_sweeps_share FOREIGN KEY (share) REFERENCES public.shares(name);


ALTER TABLE ONLY public.uploads
    ADD CONSTRAINT fk_uploads_token_id FOREIGN KEY (token_id) REFERENCES public.tokens(id);


ALTER TABLE ONLY public.workers
    ADD CONSTRAINT fk_workers_token_id FOREIGN KEY (token_id) REFERENCES public.tokens(id);


