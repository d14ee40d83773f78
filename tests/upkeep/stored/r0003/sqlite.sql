BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('r0003');
CREATE TABLE alert_thresholds (
	name TEXT NOT NULL, 
	metric TEXT NOT NULL, 
	min_change_pct DOUBLE NOT NULL, 
	CONSTRAINT pk_alert_thresholds PRIMARY KEY (name, metric)
);
INSERT INTO "alert_thresholds" VALUES('other','median_ms',7.5);
CREATE TABLE alerts (
	id INTEGER NOT NULL, 
	uid TEXT NOT NULL, 
	series_id INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	triaged BOOLEAN NOT NULL, 
	triaged_by TEXT, 
	found BOOLEAN DEFAULT 1 NOT NULL, 
	notable BOOLEAN DEFAULT 1 NOT NULL, 
	supported BOOLEAN NOT NULL, 
	kind TEXT DEFAULT 'step' NOT NULL, 
	changed_at DATETIME NOT NULL, 
	reached_at DATETIME, 
	metric TEXT DEFAULT 'median_ms' NOT NULL, 
	statistic TEXT NOT NULL, 
	unit TEXT DEFAULT 'ms' NOT NULL, 
	"before" DOUBLE NOT NULL, 
	"after" DOUBLE NOT NULL, 
	worse BOOLEAN DEFAULT 1 NOT NULL, 
	before_result TEXT NOT NULL, 
	after_result TEXT NOT NULL, 
	changes JSON NOT NULL, 
	cause TEXT, 
	rerun TEXT, 
	confirmation JSON, 
	operators JSON NOT NULL, 
	dates JSON DEFAULT '[]' NOT NULL, 
	pool TEXT, 
	incident TEXT, 
	grouped BOOLEAN DEFAULT 0 NOT NULL, 
	returned_at DATETIME, 
	undoes TEXT, 
	found_at DATETIME NOT NULL, 
	found_by TEXT, 
	announced BOOLEAN NOT NULL, 
	CONSTRAINT pk_alerts PRIMARY KEY (id), 
	CONSTRAINT uq_alerts_uid UNIQUE (uid), 
	CONSTRAINT fk_alerts_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "alerts" VALUES(1,'fqdk74mg',4,'acknowledged',1,'owner',1,1,1,'step','2026-03-01 12:00:00.000071',NULL,'median_ms','median_ms','ms',10.055,1.50049999999999990048e+01,1,'pv7rs98j3f4xps','ss9qj9dzjrs3sw','[{"what": "model", "before": "29a6a9f19463", "after": "5bf0a4709c8f"}]','model','confirmed','{"state": "confirmed", "started_at": "2026-03-01T12:00:00.000102Z", "checks": [{"what": "model", "jobs": ["pr5tvgjz5.1"], "verdict": "slower", "ratio": 1.4982581870582221, "low": 1.484955824273846, "high": 1.5116792166887856, "note": null, "before_ms": 10.035, "suspect": false}], "sweep": "pr5tvgjz5", "reason": null}','[{"name": "head", "op_type": "Conv", "before_ms": 9.0, "after_ms": 14.0, "change_ms": 5.0}]','[{"since": 1772366400.00006, "until": 1772366400.000071, "changes": [["model", "5bf0a4709c8f"]], "doubt": 0.0}, {"since": 1772366400.000071, "until": 1772366400.000082, "changes": [], "doubt": 6.0}, {"since": 1772366400.000082, "until": 1772366400.000093, "changes": [], "doubt": 12.0}]',NULL,'w5gd68qg',1,NULL,NULL,'2026-03-01 12:00:00.000097','gb3n8n69f',1);
INSERT INTO "alerts" VALUES(2,'hc4nqkfk',4,'open',0,NULL,1,0,0,'step','2026-03-01 12:00:00.000071',NULL,'model_size_mb','model_size_mb','MB',1.71661376953125e-05,1.33514404296875e-05,0,'pv7rs98j3f4xps','ss9qj9dzjrs3sw','[{"what": "model", "before": "29a6a9f19463", "after": "5bf0a4709c8f"}]','model',NULL,NULL,'[]','[{"since": 1772366400.00006, "until": 1772366400.000071, "changes": [["model", "5bf0a4709c8f"]], "doubt": 0.0}, {"since": 1772366400.000049, "until": 1772366400.00006, "changes": [], "doubt": 6.0}, {"since": 1772366400.000038, "until": 1772366400.000049, "changes": [], "doubt": 12.0}]',NULL,NULL,1,NULL,NULL,'2026-03-01 12:00:00.000099','gb3n8n69f',0);
CREATE TABLE attempts (
	id TEXT NOT NULL, 
	job_id INTEGER NOT NULL, 
	device_id INTEGER NOT NULL, 
	worker TEXT NOT NULL, 
	backend TEXT, 
	abandoned BOOLEAN NOT NULL, 
	sent_at DATETIME NOT NULL, 
	started_at DATETIME, 
	claim TEXT, 
	lease_until DATETIME NOT NULL, 
	ended_at DATETIME, 
	status TEXT, 
	log TEXT, 
	log_collected_at DATETIME, 
	CONSTRAINT pk_attempts PRIMARY KEY (id), 
	CONSTRAINT fk_attempts_job_id FOREIGN KEY(job_id) REFERENCES jobs (id), 
	CONSTRAINT fk_attempts_device_id FOREIGN KEY(device_id) REFERENCES devices (id), 
	CONSTRAINT fk_attempts_worker FOREIGN KEY(worker) REFERENCES workers (name)
);
INSERT INTO "attempts" VALUES('cbc03f6f0b4d4469aa4d12df82c37021',1,1,'w','cpu',0,'2026-03-01 12:00:00.000024','2026-03-01 12:00:00.000026','551e5e1a67bc4853b9fdd577333f16e8','2026-03-01 12:00:30.000026','2026-03-01 12:00:00.000028','succeeded','',NULL);
INSERT INTO "attempts" VALUES('457fa3b69829430fbab0c7b898a42291',2,1,'w','cpu',0,'2026-03-01 12:00:00.000035','2026-03-01 12:00:00.000037','9460d7ef987745a98afeba2c1afba9e5','2026-03-01 12:00:30.000037','2026-03-01 12:00:00.000039','succeeded','',NULL);
INSERT INTO "attempts" VALUES('cd00a8994ab94b7f8ea75d9d793d2d6f',3,1,'w','cpu',0,'2026-03-01 12:00:00.000046','2026-03-01 12:00:00.000048','d31c8bf0705549eaa8a2c767c20c889f','2026-03-01 12:00:30.000048','2026-03-01 12:00:00.000050','succeeded','',NULL);
INSERT INTO "attempts" VALUES('a5c74db3dfe94817abf1ece232db26e1',4,1,'w','cpu',0,'2026-03-01 12:00:00.000057','2026-03-01 12:00:00.000059','81febe4a643a4f06ac2dbef693c11a31','2026-03-01 12:00:30.000059','2026-03-01 12:00:00.000061','succeeded','',NULL);
INSERT INTO "attempts" VALUES('363f8f0d398640c3ab4fd836440a71be',5,1,'w','cpu',0,'2026-03-01 12:00:00.000068','2026-03-01 12:00:00.000070','fb25d77bfeb6495dafb7e847f954a8a3','2026-03-01 12:00:30.000070','2026-03-01 12:00:00.000072','succeeded','',NULL);
INSERT INTO "attempts" VALUES('fefd4925340b47aa9d518e90c0c5bdb2',6,1,'w','cpu',0,'2026-03-01 12:00:00.000079','2026-03-01 12:00:00.000081','a0bace6742024b848c845318ca3a9bf4','2026-03-01 12:00:30.000081','2026-03-01 12:00:00.000083','succeeded','',NULL);
INSERT INTO "attempts" VALUES('0cd7b514ee2c4f29a35636161b89080b',7,1,'w','cpu',0,'2026-03-01 12:00:00.000090','2026-03-01 12:00:00.000092','15bb6da403e64d7db6ba62ca0979a221','2026-03-01 12:00:30.000092','2026-03-01 12:00:00.000094','succeeded','',NULL);
INSERT INTO "attempts" VALUES('49f67d9428ea41b7a56b0a16920ab6d6',8,1,'w','cpu',0,'2026-03-01 12:00:00.000107','2026-03-01 12:00:00.000109','572261d065e44d7280299d4c1f6a7f6b','2026-03-01 12:00:30.000109','2026-03-01 12:00:00.000111','succeeded','',NULL);
INSERT INTO "attempts" VALUES('6f318206736c4d33a092addfecff77a6',9,2,'w','cuda',0,'2026-03-01 12:30:01.000132','2026-03-01 12:30:01.000134','0891b814f7764eb0b475ec78844e10c3','2026-03-01 12:30:31.000134','2026-03-01 12:30:01.000138','lab_fault','one
it''s "é" 100% \ ; -- 日本
',NULL);
INSERT INTO "attempts" VALUES('bdca4c7a43f6437c8e52d6dc12a36282',9,2,'w','cuda',0,'2026-03-01 12:30:01.000141','2026-03-01 12:30:01.000143','6e2bd3f9dc1a4d98975b27e4622e7727','2026-03-01 12:30:31.000143','2026-03-01 12:30:01.000145','succeeded','',NULL);
INSERT INTO "attempts" VALUES('b506448a016149a68b0d352fcb87ade8',10,2,'w','cuda',0,'2026-03-01 12:30:01.000148','2026-03-01 12:30:01.000150','7849c9f2f243432894fb26e428e6f96e','2026-03-01 12:30:31.000150','2026-03-01 12:30:01.000152','job_fault','a trace',NULL);
INSERT INTO "attempts" VALUES('f2d5bd8e0c174170aa1d84d90c0388a5',11,1,'w','cpu',0,'2026-03-01 12:30:01.000160','2026-03-01 12:30:01.000162','13a3d7f7c4d844c48eb19938ca7b1a95','2026-03-01 12:30:31.000162','2026-03-01 12:30:01.000164','succeeded','',NULL);
INSERT INTO "attempts" VALUES('4696d83e42cb41abb19949ff051c3e3d',13,1,'w','cpu',0,'2026-03-01 12:30:01.000176','2026-03-01 12:30:01.000178','9c2ac697d9244954850a67dabee15ea3','2026-03-01 12:30:31.000178',NULL,NULL,NULL,NULL);
CREATE TABLE decisions (
	id INTEGER NOT NULL, 
	uid TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	"by" TEXT NOT NULL, 
	state TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	"before" JSON NOT NULL, 
	undone_at DATETIME, 
	undone_by TEXT, 
	CONSTRAINT pk_decisions PRIMARY KEY (id)
);
INSERT INTO "decisions" VALUES(1,'pfn7pqbr989j','2026-03-01 12:00:00.000119','owner','acknowledged','alert','fqdk74mg','{"state": "open", "triaged": false, "triaged_by": null}',NULL,NULL);
CREATE TABLE devices (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	model TEXT, 
	worker TEXT, 
	state TEXT NOT NULL, 
	remedy TEXT, 
	drained BOOLEAN NOT NULL, 
	held BOOLEAN DEFAULT 0 NOT NULL, 
	reserved_for TEXT, 
	reserved_until DATETIME, 
	check_due_at DATETIME, 
	failed_checks INTEGER DEFAULT '0' NOT NULL, 
	ran_reference BOOLEAN DEFAULT 0 NOT NULL, 
	quarantine TEXT, 
	health_warning TEXT, 
	offers JSON NOT NULL, 
	claims JSON NOT NULL, 
	facts JSON NOT NULL, 
	worker_labels JSON NOT NULL, 
	labels JSON NOT NULL, 
	report_key TEXT, 
	temperature_c DOUBLE, 
	battery_pct DOUBLE, 
	added_at DATETIME, 
	absent_since DATETIME, 
	retired_at DATETIME, 
	retired_by TEXT, 
	retired_reason TEXT, 
	replaced_by TEXT, 
	former_names JSON DEFAULT '[]' NOT NULL, 
	CONSTRAINT pk_devices PRIMARY KEY (id), 
	CONSTRAINT uq_devices_key UNIQUE ("key"), 
	CONSTRAINT uq_devices_name UNIQUE (name), 
	CONSTRAINT fk_devices_worker FOREIGN KEY(worker) REFERENCES workers (name)
);
INSERT INTO "devices" VALUES(1,'android:pixel','pixel','android','Pixel 8','w','online',NULL,0,0,NULL,NULL,'2026-03-02 12:30:01.000164',0,1,NULL,NULL,'[{"runtime":"onnxruntime","backend":"cpu","unavailable":null,"on_demand":false}]','{}','{}','{}','{"shelf": "top"}','19a57471f4e6ddaccdc13e52b54ac55be97e902df1d51a8b344b4c3e38d398b0',NULL,NULL,'2026-03-01 12:00:00.000009','2026-03-01 12:00:00.000009',NULL,NULL,NULL,NULL,'[]');
INSERT INTO "devices" VALUES(2,'gpu:gpu0','gpu0','gpu',NULL,'w','online',NULL,0,0,'ann',NULL,NULL,0,0,NULL,NULL,'[{"runtime":"onnxruntime","backend":"cuda","unavailable":null,"on_demand":false},{"runtime":"onnxruntime","backend":"tensorrt","unavailable":null,"on_demand":false}]','{}','{}','{}','{}','ad37fe8865b55968f50d85db94833ed24bf0e9f6b1225abe269be03219814685',NULL,NULL,'2026-03-01 12:00:00.000009','2026-03-01 12:00:00.000009',NULL,NULL,NULL,NULL,'[]');
INSERT INTO "devices" VALUES(3,'imported:c353ca873e606d2f8da64d3a233c1cc3','Old Phone','imported',NULL,NULL,'offline',NULL,0,0,NULL,NULL,NULL,0,0,NULL,NULL,'[]','{}','{}','{}','{}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]');
CREATE TABLE edits (
	id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	"by" TEXT NOT NULL, 
	action TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	reason TEXT, 
	CONSTRAINT pk_edits PRIMARY KEY (id)
);
INSERT INTO "edits" VALUES(1,'2026-03-01 12:00:00.000017','owner','exclude','result rcc0ce895cac6dfc71886 (1 result)',NULL);
INSERT INTO "edits" VALUES(2,'2026-03-01 12:30:01.000181','owner','exclude','result r52883bd03ac540246ee0 (1 result)',NULL);
INSERT INTO "edits" VALUES(3,'2026-03-01 12:30:01.000183','owner','include','result r52883bd03ac540246ee0 (1 result)',NULL);
CREATE TABLE firings (
	id INTEGER NOT NULL, 
	schedule_id INTEGER NOT NULL, 
	due_at DATETIME, 
	at DATETIME NOT NULL, 
	outcome TEXT NOT NULL, 
	reason TEXT, 
	sweep_id INTEGER, 
	reported BOOLEAN NOT NULL, 
	CONSTRAINT pk_firings PRIMARY KEY (id), 
	CONSTRAINT uq_firings_schedule_id_due_at UNIQUE (schedule_id, due_at), 
	CONSTRAINT fk_firings_schedule_id FOREIGN KEY(schedule_id) REFERENCES schedules (id), 
	CONSTRAINT fk_firings_sweep_id FOREIGN KEY(sweep_id) REFERENCES sweeps (id)
);
INSERT INTO "firings" VALUES(1,1,'2026-03-01 12:30:00.000000','2026-03-01 12:30:01.000129','fired',NULL,9,1);
CREATE TABLE fleet_revision (
	value TEXT NOT NULL, 
	CONSTRAINT pk_fleet_revision PRIMARY KEY (value)
);
INSERT INTO "fleet_revision" VALUES('w882r4xvqg62sqf24jrx');
CREATE TABLE health_checks (
	id INTEGER NOT NULL, 
	device_id INTEGER NOT NULL, 
	job_id INTEGER NOT NULL, 
	cause TEXT NOT NULL, 
	verdict TEXT NOT NULL, 
	detail TEXT, 
	runtime_version TEXT, 
	median_ms DOUBLE, 
	baseline_ms DOUBLE, 
	warning TEXT, 
	queued_at DATETIME NOT NULL, 
	ended_at DATETIME, 
	CONSTRAINT pk_health_checks PRIMARY KEY (id), 
	CONSTRAINT fk_health_checks_device_id FOREIGN KEY(device_id) REFERENCES devices (id), 
	CONSTRAINT uq_health_checks_job_id UNIQUE (job_id), 
	CONSTRAINT fk_health_checks_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "health_checks" VALUES(1,1,11,'request','passed',NULL,'1',2.0,NULL,NULL,'2026-03-01 12:30:01.000157','2026-03-01 12:30:01.000164');
CREATE TABLE imported_files (
	mark TEXT NOT NULL, 
	lineage TEXT NOT NULL, 
	CONSTRAINT pk_imported_files PRIMARY KEY (mark, lineage)
);
INSERT INTO "imported_files" VALUES('5c559c707f75af5b1226a24fc9666f7b','7cab02459b311307b989bd963f2a33daa0f9669ea217dec3fa7c382a4cb3caf5');
CREATE TABLE imports (
	id INTEGER NOT NULL, 
	uid TEXT NOT NULL, 
	file TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	project TEXT DEFAULT '' NOT NULL, 
	imported_by TEXT NOT NULL, 
	token_id INTEGER, 
	imported_at DATETIME NOT NULL, 
	added INTEGER NOT NULL, 
	content TEXT, 
	lineage TEXT, 
	unfinished BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_imports PRIMARY KEY (id), 
	CONSTRAINT uq_imports_uid UNIQUE (uid)
);
INSERT INTO "imports" VALUES(1,'ftnsq9vfv','scores.csv','csv','owner','owner',NULL,'2026-03-01 12:00:00.000014',1,NULL,NULL,0);
INSERT INTO "imports" VALUES(2,'mtwtwn6zn','stdin','csv','owner','owner',NULL,'2026-03-01 12:00:00.000015',2,'7cab02459b311307b989bd963f2a33daa0f9669ea217dec3fa7c382a4cb3caf5','7cab02459b311307b989bd963f2a33daa0f9669ea217dec3fa7c382a4cb3caf5',0);
CREATE TABLE incidents (
	id INTEGER NOT NULL, 
	uid TEXT NOT NULL, 
	state TEXT, 
	part_of TEXT, 
	changed_at DATETIME NOT NULL, 
	closed_at DATETIME, 
	decision TEXT, 
	triaged_by TEXT, 
	triaged_at DATETIME, 
	CONSTRAINT pk_incidents PRIMARY KEY (id), 
	CONSTRAINT uq_incidents_uid UNIQUE (uid)
);
INSERT INTO "incidents" VALUES(1,'w5gd68qg','acknowledged',NULL,'2026-03-01 12:00:00.000071',NULL,NULL,NULL,NULL);
CREATE TABLE job_events (
	id INTEGER NOT NULL, 
	sweep_id INTEGER NOT NULL, 
	job_id INTEGER NOT NULL, 
	device_id INTEGER, 
	at DATETIME NOT NULL, 
	phase TEXT NOT NULL, 
	detail TEXT, 
	CONSTRAINT pk_job_events PRIMARY KEY (id), 
	CONSTRAINT fk_job_events_sweep_id FOREIGN KEY(sweep_id) REFERENCES sweeps (id), 
	CONSTRAINT fk_job_events_job_id FOREIGN KEY(job_id) REFERENCES jobs (id), 
	CONSTRAINT fk_job_events_device_id FOREIGN KEY(device_id) REFERENCES devices (id)
);
INSERT INTO "job_events" VALUES(1,1,1,1,'2026-03-01 12:00:00.000021','queued',NULL);
INSERT INTO "job_events" VALUES(2,1,1,1,'2026-03-01 12:00:00.000028','succeeded',NULL);
INSERT INTO "job_events" VALUES(3,2,2,1,'2026-03-01 12:00:00.000032','queued',NULL);
INSERT INTO "job_events" VALUES(4,2,2,1,'2026-03-01 12:00:00.000039','succeeded',NULL);
INSERT INTO "job_events" VALUES(5,3,3,1,'2026-03-01 12:00:00.000043','queued',NULL);
INSERT INTO "job_events" VALUES(6,3,3,1,'2026-03-01 12:00:00.000050','succeeded',NULL);
INSERT INTO "job_events" VALUES(7,4,4,1,'2026-03-01 12:00:00.000054','queued',NULL);
INSERT INTO "job_events" VALUES(8,4,4,1,'2026-03-01 12:00:00.000061','succeeded',NULL);
INSERT INTO "job_events" VALUES(9,5,5,1,'2026-03-01 12:00:00.000065','queued',NULL);
INSERT INTO "job_events" VALUES(10,5,5,1,'2026-03-01 12:00:00.000072','succeeded',NULL);
INSERT INTO "job_events" VALUES(11,6,6,1,'2026-03-01 12:00:00.000076','queued',NULL);
INSERT INTO "job_events" VALUES(12,6,6,1,'2026-03-01 12:00:00.000083','succeeded',NULL);
INSERT INTO "job_events" VALUES(13,7,7,1,'2026-03-01 12:00:00.000087','queued',NULL);
INSERT INTO "job_events" VALUES(14,7,7,1,'2026-03-01 12:00:00.000094','succeeded',NULL);
INSERT INTO "job_events" VALUES(15,8,8,1,'2026-03-01 12:00:00.000103','queued',NULL);
INSERT INTO "job_events" VALUES(16,8,8,1,'2026-03-01 12:00:00.000111','measuring','slower at pair 8; B/A 1.498, 1.485 to 1.512');
INSERT INTO "job_events" VALUES(17,8,8,1,'2026-03-01 12:00:00.000111','succeeded',NULL);
INSERT INTO "job_events" VALUES(18,9,9,2,'2026-03-01 12:30:01.000128','queued',NULL);
INSERT INTO "job_events" VALUES(19,9,10,2,'2026-03-01 12:30:01.000128','queued',NULL);
INSERT INTO "job_events" VALUES(20,9,9,2,'2026-03-01 12:30:01.000136','pushing','1 MB');
INSERT INTO "job_events" VALUES(21,9,9,2,'2026-03-01 12:30:01.000138','queued','to try again: dropped');
INSERT INTO "job_events" VALUES(22,9,9,2,'2026-03-01 12:30:01.000145','succeeded',NULL);
INSERT INTO "job_events" VALUES(23,9,10,2,'2026-03-01 12:30:01.000152','failed','bad model');
INSERT INTO "job_events" VALUES(24,10,11,1,'2026-03-01 12:30:01.000157','queued',NULL);
INSERT INTO "job_events" VALUES(25,10,11,1,'2026-03-01 12:30:01.000164','succeeded',NULL);
INSERT INTO "job_events" VALUES(26,11,12,1,'2026-03-01 12:30:01.000170','queued',NULL);
INSERT INTO "job_events" VALUES(27,11,12,1,'2026-03-01 12:30:01.000171','cancelled',NULL);
INSERT INTO "job_events" VALUES(28,12,13,1,'2026-03-01 12:30:01.000173','queued',NULL);
INSERT INTO "job_events" VALUES(29,12,14,1,'2026-03-01 12:30:01.000173','queued',NULL);
INSERT INTO "job_events" VALUES(30,12,15,1,'2026-03-01 12:30:01.000173','queued',NULL);
CREATE TABLE jobs (
	id INTEGER NOT NULL, 
	sweep_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	purpose TEXT NOT NULL, 
	project TEXT, 
	state TEXT NOT NULL, 
	phase TEXT, 
	priority INTEGER NOT NULL, 
	lane_id INTEGER, 
	pinned BOOLEAN NOT NULL, 
	device_id INTEGER, 
	name TEXT NOT NULL, 
	runtime TEXT NOT NULL, 
	backend TEXT, 
	params JSON NOT NULL, 
	labels JSON NOT NULL, 
	attempts INTEGER NOT NULL, 
	lab_faults INTEGER NOT NULL, 
	error TEXT, 
	created_at DATETIME NOT NULL, 
	finished_at DATETIME, 
	queue_timeout_s DOUBLE, 
	expires_at DATETIME, 
	spec JSON NOT NULL, 
	CONSTRAINT pk_jobs PRIMARY KEY (id), 
	CONSTRAINT uq_jobs_sweep_id_number UNIQUE (sweep_id, number), 
	CONSTRAINT fk_jobs_sweep_id FOREIGN KEY(sweep_id) REFERENCES sweeps (id), 
	CONSTRAINT fk_jobs_lane_id FOREIGN KEY(lane_id) REFERENCES lanes (id), 
	CONSTRAINT fk_jobs_device_id FOREIGN KEY(device_id) REFERENCES devices (id)
);
INSERT INTO "jobs" VALUES(1,1,1,'user',NULL,'succeeded',NULL,0,1,1,1,'m','onnxruntime','cpu','{}','{}',1,0,NULL,'2026-03-01 12:00:00.000021','2026-03-01 12:00:00.000028',NULL,NULL,'{"name": "m", "model": {"source": "/models/m.onnx", "entry": "m.onnx", "files": [{"name": "m.onnx", "sha256": "29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404", "size": 18}]}}');
INSERT INTO "jobs" VALUES(2,2,1,'user',NULL,'succeeded',NULL,0,1,1,1,'m','onnxruntime','cpu','{}','{}',1,0,NULL,'2026-03-01 12:00:00.000032','2026-03-01 12:00:00.000039',NULL,NULL,'{"name": "m", "model": {"source": "/models/m.onnx", "entry": "m.onnx", "files": [{"name": "m.onnx", "sha256": "29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404", "size": 18}]}}');
INSERT INTO "jobs" VALUES(3,3,1,'user',NULL,'succeeded',NULL,0,1,1,1,'m','onnxruntime','cpu','{}','{}',1,0,NULL,'2026-03-01 12:00:00.000043','2026-03-01 12:00:00.000050',NULL,NULL,'{"name": "m", "model": {"source": "/models/m.onnx", "entry": "m.onnx", "files": [{"name": "m.onnx", "sha256": "29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404", "size": 18}]}}');
INSERT INTO "jobs" VALUES(4,4,1,'user',NULL,'succeeded',NULL,0,1,1,1,'m','onnxruntime','cpu','{}','{}',1,0,NULL,'2026-03-01 12:00:00.000054','2026-03-01 12:00:00.000061',NULL,NULL,'{"name": "m", "model": {"source": "/models/m.onnx", "entry": "m.onnx", "files": [{"name": "m.onnx", "sha256": "29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404", "size": 18}]}}');
INSERT INTO "jobs" VALUES(5,5,1,'user',NULL,'succeeded',NULL,0,1,1,1,'m','onnxruntime','cpu','{}','{}',1,0,NULL,'2026-03-01 12:00:00.000065','2026-03-01 12:00:00.000072',NULL,NULL,'{"name": "m", "model": {"source": "/models/m.onnx", "entry": "m.onnx", "files": [{"name": "m.onnx", "sha256": "5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16", "size": 14}]}}');
INSERT INTO "jobs" VALUES(6,6,1,'user',NULL,'succeeded',NULL,0,1,1,1,'m','onnxruntime','cpu','{}','{}',1,0,NULL,'2026-03-01 12:00:00.000076','2026-03-01 12:00:00.000083',NULL,NULL,'{"name": "m", "model": {"source": "/models/m.onnx", "entry": "m.onnx", "files": [{"name": "m.onnx", "sha256": "5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16", "size": 14}]}}');
INSERT INTO "jobs" VALUES(7,7,1,'user',NULL,'succeeded',NULL,0,1,1,1,'m','onnxruntime','cpu','{}','{}',1,0,NULL,'2026-03-01 12:00:00.000087','2026-03-01 12:00:00.000094',NULL,NULL,'{"name": "m", "model": {"source": "/models/m.onnx", "entry": "m.onnx", "files": [{"name": "m.onnx", "sha256": "5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16", "size": 14}]}}');
INSERT INTO "jobs" VALUES(8,8,1,'confirmation',NULL,'succeeded',NULL,-1000001,2,1,1,'m','onnxruntime','cpu','{}','{"alert": "fqdk74mg", "check": "model"}',1,0,NULL,'2026-03-01 12:00:00.000103','2026-03-01 12:00:00.000111',NULL,NULL,'{"name": "m", "backend": "cpu", "model": {"source": "/models/m.onnx", "entry": "m.onnx", "files": [{"name": "m.onnx", "sha256": "29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404", "size": 18}]}, "against": {"name": "m", "backend": "cpu", "model": {"source": "/models/m.onnx", "entry": "m.onnx", "files": [{"name": "m.onnx", "sha256": "5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16", "size": 14}]}, "profile": true}, "pairing": {"margin_pct": 10.0}, "profile": true}');
INSERT INTO "jobs" VALUES(9,9,1,'user',NULL,'succeeded',NULL,0,3,1,2,'flaky','onnxruntime','cuda','{}','{"note":"it''s \"\u00e9\" 100% \\ ; -- \u65e5\u672c","schedule":"nightly"}',2,1,NULL,'2026-03-01 12:30:01.000128','2026-03-01 12:30:01.000145',NULL,NULL,'{"name":"flaky","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');
INSERT INTO "jobs" VALUES(10,9,2,'user',NULL,'failed',NULL,0,3,1,2,'broken','onnxruntime','cuda','{}','{"note":"it''s \"\u00e9\" 100% \\ ; -- \u65e5\u672c","schedule":"nightly"}',1,0,'bad model','2026-03-01 12:30:01.000128','2026-03-01 12:30:01.000152',NULL,NULL,'{"name":"broken","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');
INSERT INTO "jobs" VALUES(11,10,1,'health',NULL,'succeeded',NULL,1000001,4,1,1,'benchfleet health check','onnxruntime','cpu','{"threads": 1}','{}',1,0,NULL,'2026-03-01 12:30:01.000157','2026-03-01 12:30:01.000164',NULL,NULL,'{"name": "benchfleet health check", "model": {"source": "op:conv?batch=1&height=56&width=56&channels=32&out_channels=64&kernel=3&stride=1&padding=same&dtype=fp32", "entry": "conv.onnx", "files": [{"name": "conv.onnx", "sha256": "0b5ca9ef5a2bd08b23ffd9741fd961f2082c79f53f39ecbd589d76d10ec35a1b", "size": 73932}]}, "threads": 1, "min_time": 0.5, "cooldown": 0.0, "max_wait": 0.0, "timeout": 120.0}');
INSERT INTO "jobs" VALUES(12,11,1,'user',NULL,'cancelled',NULL,0,1,1,1,'unwanted','onnxruntime','cpu','{}','{}',0,0,NULL,'2026-03-01 12:30:01.000170','2026-03-01 12:30:01.000171',NULL,NULL,'{"name": "unwanted", "model": {"source": "/models/m.onnx", "entry": "m.onnx", "files": [{"name": "m.onnx", "sha256": "29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404", "size": 18}]}}');
INSERT INTO "jobs" VALUES(13,12,1,'user',NULL,'running',NULL,0,1,1,1,'runs','onnxruntime','cpu','{}','{}',1,0,NULL,'2026-03-01 12:30:01.000173',NULL,NULL,'2026-03-08 12:30:01.000173','{"name":"runs","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');
INSERT INTO "jobs" VALUES(14,12,2,'user',NULL,'queued',NULL,0,1,1,1,'waits','onnxruntime','cpu','{}','{}',0,0,NULL,'2026-03-01 12:30:01.000173',NULL,NULL,'2026-03-08 12:30:01.000173','{"name":"waits","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');
INSERT INTO "jobs" VALUES(15,12,3,'user',NULL,'queued',NULL,0,1,1,1,'last','onnxruntime','cpu','{}','{}',0,0,NULL,'2026-03-01 12:30:01.000173',NULL,NULL,'2026-03-08 12:30:01.000173','{"name":"last","model":{"source":"/models/m.onnx","entry":"m.onnx","files":[{"name":"m.onnx","sha256":"29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404","size":18}]}}');
CREATE TABLE lab_state (
	uid TEXT NOT NULL, 
	seen_at DATETIME NOT NULL, 
	leapt_at DATETIME, 
	leap_s DOUBLE, 
	filler TEXT, 
	CONSTRAINT pk_lab_state PRIMARY KEY (uid)
);
INSERT INTO "lab_state" VALUES('33d26555dae60ba7','2026-03-01 12:30:01.000155',NULL,NULL,NULL);
CREATE TABLE lane_devices (
	lane_id INTEGER NOT NULL, 
	device_id INTEGER NOT NULL, 
	backend TEXT, 
	CONSTRAINT pk_lane_devices PRIMARY KEY (lane_id, device_id), 
	CONSTRAINT fk_lane_devices_lane_id FOREIGN KEY(lane_id) REFERENCES lanes (id), 
	CONSTRAINT fk_lane_devices_device_id FOREIGN KEY(device_id) REFERENCES devices (id) ON DELETE CASCADE
);
INSERT INTO "lane_devices" VALUES(1,1,'cpu');
CREATE TABLE lanes (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	share TEXT NOT NULL, 
	target JSON NOT NULL, 
	open BOOLEAN NOT NULL, 
	CONSTRAINT pk_lanes PRIMARY KEY (id), 
	CONSTRAINT uq_lanes_key UNIQUE ("key"), 
	CONSTRAINT fk_lanes_share FOREIGN KEY(share) REFERENCES shares (name)
);
INSERT INTO "lanes" VALUES(1,'baa6531037de1ce6c71fa07e5ba244c7','ann','{"runtime": "onnxruntime", "backend": "cpu", "runs_code": false, "from_owner": false, "selectors": [], "device_id": 1, "against": null, "among": null, "patience_s": null, "avoid": []}',1);
INSERT INTO "lanes" VALUES(2,'159a657e8fee5a1bece36fdbecec32a5','	confirming fqdk74mg','{"runtime": "onnxruntime", "backend": "cpu", "runs_code": false, "from_owner": false, "selectors": [], "device_id": 1, "against": null, "among": null, "patience_s": null, "avoid": []}',0);
INSERT INTO "lanes" VALUES(3,'a5e4edbcf64d38f42049618c38695ba9','ann','{"runtime": "onnxruntime", "backend": "cuda", "runs_code": false, "from_owner": false, "selectors": [], "device_id": 2, "against": null, "among": null, "patience_s": null, "avoid": []}',0);
INSERT INTO "lanes" VALUES(4,'80c9d8383baa44a9bae9f21586061504','	health','{"runtime": "onnxruntime", "backend": "cpu", "runs_code": false, "from_owner": false, "selectors": [], "device_id": 1, "against": null, "among": null, "patience_s": null, "avoid": []}',0);
CREATE TABLE metrics (
	name TEXT NOT NULL, 
	unit TEXT NOT NULL, 
	better TEXT NOT NULL, 
	CONSTRAINT pk_metrics PRIMARY KEY (name)
);
INSERT INTO "metrics" VALUES('précision','%','higher');
CREATE TABLE notices (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	title TEXT NOT NULL, 
	body TEXT NOT NULL, 
	page TEXT, 
	created_at DATETIME NOT NULL, 
	tries INTEGER NOT NULL, 
	due_at DATETIME, 
	delivered_to JSON NOT NULL, 
	CONSTRAINT pk_notices PRIMARY KEY (id), 
	CONSTRAINT uq_notices_key UNIQUE ("key")
);
INSERT INTO "notices" VALUES(1,'alerts:fqdk74mg','benchfleet: 1 incident, 1 new alert (1 slower)','2026-03-01: model 29a6a9f19463 -> 5bf0a4709c8f
Incident w5gd68qg: 1 series, +49.2% slower
- fqdk74mg +49.2% (10.055 to 15.005 ms) m cpu on pixel in ann
  - cause: model, confirmed: model 1.50x (1.48 to 1.51)
  - operators: Conv head (+5 ms)

See them all with: benchfleet incidents',NULL,'2026-03-01 12:00:00.000117',0,'2026-03-01 12:00:00.000117','[]');
INSERT INTO "notices" VALUES(2,'summary:z7xvw2p3h','benchfleet: nightly: 1 succeeded, 1 failed; 0 new alerts','Sweep z7xvw2p3h: 1 succeeded, 1 failed.

Failed:
- z7xvw2p3h.2 broken on gpu0: bad model','/sweeps/z7xvw2p3h','2026-03-01 12:30:01.000155',0,'2026-03-01 12:30:01.000155','[]');
CREATE TABLE paired_verdicts (
	job_id INTEGER NOT NULL, 
	verdict JSON NOT NULL, 
	CONSTRAINT pk_paired_verdicts PRIMARY KEY (job_id), 
	CONSTRAINT fk_paired_verdicts_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "paired_verdicts" VALUES(8,'{"name": null, "params": {}, "device": null, "runtime": null, "backend": null, "metric": "median_ms", "unit": "ms", "better": "lower", "ratio": 1.4982581870582221, "low": 1.484955824273846, "high": 1.5116792166887856, "difference": null, "difference_low": null, "difference_high": null, "verdict": "slower", "pairs": 8, "margin_pct": 10.0, "a": "m", "b": "m", "a_value": 10.035, "b_value": 15.035, "a_ms": 10.035, "b_ms": 15.035, "job": null, "caveats": [], "profile_a": [{"name": "head", "op_type": "Conv", "provider": "CPU", "ms": 9.0}], "profile_b": [{"name": "head", "op_type": "Conv", "provider": "CPU", "ms": 14.0}], "only_suspect": false, "missing": false, "note": null, "gate_pct": null, "gate": null, "budgets": [], "others": []}');
CREATE TABLE result_labels (
	result_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	ordered_at DATETIME NOT NULL, 
	CONSTRAINT pk_result_labels PRIMARY KEY (result_id, "key"), 
	CONSTRAINT fk_result_labels_result_id FOREIGN KEY(result_id) REFERENCES results (id)
);
INSERT INTO "result_labels" VALUES(11,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(11,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(12,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(12,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(13,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(13,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(14,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(14,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(15,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(15,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(16,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(16,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(17,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(17,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(18,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(18,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(19,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(19,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(20,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(20,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(21,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(21,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(22,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(22,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(23,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(23,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(24,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(24,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(25,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(25,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(26,'alert','fqdk74mg','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(26,'check','model','2026-03-01 12:00:00.000110');
INSERT INTO "result_labels" VALUES(27,'note','it''s "é" 100% \ ; -- 日本','2026-03-01 12:30:01.000144');
INSERT INTO "result_labels" VALUES(27,'schedule','nightly','2026-03-01 12:30:01.000144');
CREATE TABLE result_profiles (
	result_id INTEGER NOT NULL, 
	operators JSON NOT NULL, 
	CONSTRAINT pk_result_profiles PRIMARY KEY (result_id), 
	CONSTRAINT fk_result_profiles_result_id FOREIGN KEY(result_id) REFERENCES results (id)
);
INSERT INTO "result_profiles" VALUES(11,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO "result_profiles" VALUES(12,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
INSERT INTO "result_profiles" VALUES(13,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO "result_profiles" VALUES(14,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
INSERT INTO "result_profiles" VALUES(15,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO "result_profiles" VALUES(16,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
INSERT INTO "result_profiles" VALUES(17,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO "result_profiles" VALUES(18,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
INSERT INTO "result_profiles" VALUES(19,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO "result_profiles" VALUES(20,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
INSERT INTO "result_profiles" VALUES(21,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO "result_profiles" VALUES(22,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
INSERT INTO "result_profiles" VALUES(23,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO "result_profiles" VALUES(24,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
INSERT INTO "result_profiles" VALUES(25,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":9.0}]');
INSERT INTO "result_profiles" VALUES(26,'[{"name":"head","op_type":"Conv","provider":"CPU","ms":14.0}]');
CREATE TABLE result_samples (
	result_id INTEGER NOT NULL, 
	samples_ms JSON NOT NULL, 
	warmup_ms JSON NOT NULL, 
	metric_samples JSON, 
	CONSTRAINT pk_result_samples PRIMARY KEY (result_id), 
	CONSTRAINT fk_result_samples_result_id FOREIGN KEY(result_id) REFERENCES results (id)
);
INSERT INTO "result_samples" VALUES(4,'[10.1, 10.11, 10.1, 10.11, 10.1, 10.11, 10.1, 10.11, 10.1, 10.11, 10.1, 10.11, 10.1, 10.11, 10.1, 10.11, 10.1, 10.11, 10.1, 10.11]','[]',NULL);
INSERT INTO "result_samples" VALUES(5,'[9.8, 9.81, 9.8, 9.81, 9.8, 9.81, 9.8, 9.81, 9.8, 9.81, 9.8, 9.81, 9.8, 9.81, 9.8, 9.81, 9.8, 9.81, 9.8, 9.81]','[]',NULL);
INSERT INTO "result_samples" VALUES(6,'[10.0, 10.01, 10.0, 10.01, 10.0, 10.01, 10.0, 10.01, 10.0, 10.01, 10.0, 10.01, 10.0, 10.01, 10.0, 10.01, 10.0, 10.01, 10.0, 10.01]','[]',NULL);
INSERT INTO "result_samples" VALUES(7,'[10.3, 10.31, 10.3, 10.31, 10.3, 10.31, 10.3, 10.31, 10.3, 10.31, 10.3, 10.31, 10.3, 10.31, 10.3, 10.31, 10.3, 10.31, 10.3, 10.31]','[]',NULL);
INSERT INTO "result_samples" VALUES(8,'[15.1, 15.11, 15.1, 15.11, 15.1, 15.11, 15.1, 15.11, 15.1, 15.11, 15.1, 15.11, 15.1, 15.11, 15.1, 15.11, 15.1, 15.11, 15.1, 15.11]','[]',NULL);
INSERT INTO "result_samples" VALUES(9,'[14.8, 14.81, 14.8, 14.81, 14.8, 14.81, 14.8, 14.81, 14.8, 14.81, 14.8, 14.81, 14.8, 14.81, 14.8, 14.81, 14.8, 14.81, 14.8, 14.81]','[]',NULL);
INSERT INTO "result_samples" VALUES(10,'[15.0, 15.01, 15.0, 15.01, 15.0, 15.01, 15.0, 15.01, 15.0, 15.01, 15.0, 15.01, 15.0, 15.01, 15.0, 15.01, 15.0, 15.01, 15.0, 15.01]','[]',NULL);
INSERT INTO "result_samples" VALUES(11,'[10.0,10.0,10.0,10.0,10.0,10.0,10.0,10.0,10.0,10.0]','[]',NULL);
INSERT INTO "result_samples" VALUES(12,'[15.0,15.0,15.0,15.0,15.0,15.0,15.0,15.0,15.0,15.0]','[]',NULL);
INSERT INTO "result_samples" VALUES(13,'[10.01,10.01,10.01,10.01,10.01,10.01,10.01,10.01,10.01,10.01]','[]',NULL);
INSERT INTO "result_samples" VALUES(14,'[15.01,15.01,15.01,15.01,15.01,15.01,15.01,15.01,15.01,15.01]','[]',NULL);
INSERT INTO "result_samples" VALUES(15,'[10.02,10.02,10.02,10.02,10.02,10.02,10.02,10.02,10.02,10.02]','[]',NULL);
INSERT INTO "result_samples" VALUES(16,'[15.02,15.02,15.02,15.02,15.02,15.02,15.02,15.02,15.02,15.02]','[]',NULL);
INSERT INTO "result_samples" VALUES(17,'[10.03,10.03,10.03,10.03,10.03,10.03,10.03,10.03,10.03,10.03]','[]',NULL);
INSERT INTO "result_samples" VALUES(18,'[15.03,15.03,15.03,15.03,15.03,15.03,15.03,15.03,15.03,15.03]','[]',NULL);
INSERT INTO "result_samples" VALUES(19,'[10.04,10.04,10.04,10.04,10.04,10.04,10.04,10.04,10.04,10.04]','[]',NULL);
INSERT INTO "result_samples" VALUES(20,'[15.04,15.04,15.04,15.04,15.04,15.04,15.04,15.04,15.04,15.04]','[]',NULL);
INSERT INTO "result_samples" VALUES(21,'[10.05,10.05,10.05,10.05,10.05,10.05,10.05,10.05,10.05,10.05]','[]',NULL);
INSERT INTO "result_samples" VALUES(22,'[15.05,15.05,15.05,15.05,15.05,15.05,15.05,15.05,15.05,15.05]','[]',NULL);
INSERT INTO "result_samples" VALUES(23,'[10.06,10.06,10.06,10.06,10.06,10.06,10.06,10.06,10.06,10.06]','[]',NULL);
INSERT INTO "result_samples" VALUES(24,'[15.06,15.06,15.06,15.06,15.06,15.06,15.06,15.06,15.06,15.06]','[]',NULL);
INSERT INTO "result_samples" VALUES(25,'[10.07,10.07,10.07,10.07,10.07,10.07,10.07,10.07,10.07,10.07]','[]',NULL);
INSERT INTO "result_samples" VALUES(26,'[15.07,15.07,15.07,15.07,15.07,15.07,15.07,15.07,15.07,15.07]','[]',NULL);
INSERT INTO "result_samples" VALUES(27,'[0.30000000000000004, 1e-09, 3.0]','[9.5]',NULL);
INSERT INTO "result_samples" VALUES(28,'[1.0, 2.0, 3.0]','[]',NULL);
CREATE TABLE results (
	id INTEGER NOT NULL, 
	uid TEXT NOT NULL, 
	series_id INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	final BOOLEAN NOT NULL, 
	excluded BOOLEAN NOT NULL, 
	excluded_by_admin BOOLEAN DEFAULT 0 NOT NULL, 
	submitter TEXT, 
	device_labels JSON DEFAULT '{}' NOT NULL, 
	import_id TEXT, 
	restored_by TEXT, 
	sweep TEXT, 
	job_number INTEGER, 
	measured_at DATETIME, 
	ordered_at DATETIME NOT NULL, 
	runtime_version TEXT, 
	model_source TEXT, 
	model_sha256 TEXT, 
	iterations INTEGER, 
	mean_ms DOUBLE, 
	median_ms DOUBLE, 
	min_ms DOUBLE, 
	max_ms DOUBLE, 
	p90_ms DOUBLE, 
	p99_ms DOUBLE, 
	stdev_ms DOUBLE, 
	per_input_ms DOUBLE, 
	items_per_s DOUBLE, 
	load_ms DOUBLE, 
	first_run_ms DOUBLE, 
	peak_memory_mb DOUBLE, 
	peak_gpu_memory_mb DOUBLE, 
	metrics JSON, 
	cooldown_s DOUBLE, 
	conditions JSON, 
	validity TEXT NOT NULL, 
	caveats JSON NOT NULL, 
	environment JSON NOT NULL, 
	budgets JSON, 
	gate TEXT, 
	CONSTRAINT pk_results PRIMARY KEY (id), 
	CONSTRAINT uq_results_uid UNIQUE (uid), 
	CONSTRAINT fk_results_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "results" VALUES(1,'scored',1,'csv','user',1,0,0,'owner','{}','ftnsq9vfv',NULL,NULL,NULL,'2025-01-01 00:00:00.000000','2025-01-01 00:00:00.000000',NULL,NULL,NULL,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"pr\u00e9cision": -0.5}',NULL,NULL,'unknown','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(2,'r52883bd03ac540246ee0',2,'csv','user',1,0,0,'owner','{}','mtwtwn6zn',NULL,NULL,NULL,'2025-01-01 00:00:00.000000','2025-01-01 00:00:00.000000',NULL,NULL,NULL,NULL,1.0e-09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'unknown','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(3,'rcc0ce895cac6dfc71886',3,'csv','user',1,1,1,'owner','{}','mtwtwn6zn',NULL,NULL,NULL,NULL,'2026-03-01 12:00:00.000014',NULL,NULL,NULL,NULL,3.00000000000000044408e-01,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'unknown','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(4,'rwh6fqtkb827qd',4,'measured','user',1,0,0,'ann','{"shelf": "top"}',NULL,NULL,'v2fh7zr7m',1,'2026-03-01 12:00:00.000027','2026-03-01 12:00:00.000027','1','/models/m.onnx','29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404',20,10.105,10.105,10.1,10.11,10.11,10.11,5.12989176042566094593e-03,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb": 1.71661376953125e-05}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(5,'pvx29sz947z69f',4,'measured','user',1,0,0,'ann','{"shelf": "top"}',NULL,NULL,'v9r9kx29w',1,'2026-03-01 12:00:00.000038','2026-03-01 12:00:00.000038','1','/models/m.onnx','29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404',20,9.80500000000000149213e+00,9.805,9.8,9.81,9.81,9.81,5.12989176042566094593e-03,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb": 1.71661376953125e-05}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(6,'fpfjdj85qnpvw6',4,'measured','user',1,0,0,'ann','{"shelf": "top"}',NULL,NULL,'jj9z86pb4',1,'2026-03-01 12:00:00.000049','2026-03-01 12:00:00.000049','1','/models/m.onnx','29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404',20,1.00049999999999990048e+01,1.00049999999999990048e+01,10.0,10.01,10.01,10.01,5.12989176042566094593e-03,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb": 1.71661376953125e-05}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(7,'pv7rs98j3f4xps',4,'measured','user',1,0,0,'ann','{"shelf": "top"}',NULL,NULL,'vtsqdsbdj',1,'2026-03-01 12:00:00.000060','2026-03-01 12:00:00.000060','1','/models/m.onnx','29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404',20,1.03050000000000014917e+01,10.305,10.3,10.31,10.31,10.31,5.12989176042566094593e-03,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb": 1.71661376953125e-05}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(8,'ss9qj9dzjrs3sw',4,'measured','user',1,0,0,'ann','{"shelf": "top"}',NULL,NULL,'xjcgftktn',1,'2026-03-01 12:00:00.000071','2026-03-01 12:00:00.000071','1','/models/m.onnx','5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16',20,1.51049999999999986499e+01,15.105,15.1,15.11,15.11,15.11,5.12989176042566094593e-03,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb": 1.33514404296875e-05}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(9,'pz3gtnb3bxphqk',4,'measured','user',1,0,0,'ann','{"shelf": "top"}',NULL,NULL,'ffdj76qdj',1,'2026-03-01 12:00:00.000082','2026-03-01 12:00:00.000082','1','/models/m.onnx','5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16',20,1.48050000000000014921e+01,14.805,14.8,14.81,14.81,14.81,5.12989176042566094593e-03,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb": 1.33514404296875e-05}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(10,'dd4wgz6s7qxs64',4,'measured','user',1,0,0,'ann','{"shelf": "top"}',NULL,NULL,'gb3n8n69f',1,'2026-03-01 12:00:00.000093','2026-03-01 12:00:00.000093','1','/models/m.onnx','5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16',20,15.005,1.50049999999999990048e+01,15.0,15.01,15.01,15.01,5.12989176042566094593e-03,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb": 1.33514404296875e-05}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(11,'dm296gsnpgxhrr',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404',10,10.0,10.0,10.0,10.0,10.0,10.0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000171661376953125}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(12,'th97zb8fch5ftt',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16',10,15.0,15.0,15.0,15.0,15.0,15.0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000133514404296875}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(13,'mp6rqv5n2b4knt',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404',10,10.01,10.01,10.01,10.01,10.01,10.01,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000171661376953125}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(14,'bn5ftzrdk952xv',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16',10,15.01,15.01,15.01,15.01,15.01,15.01,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000133514404296875}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(15,'hsd7tw628d5x34',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404',10,10.02,10.02,10.02,10.02,10.02,10.02,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000171661376953125}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(16,'m6bg53cd94r374',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16',10,15.02,15.02,15.02,15.02,15.02,15.02,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000133514404296875}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(17,'zr588r34kvdx2f',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404',10,10.03,10.03,10.03,10.03,10.03,10.03,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000171661376953125}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(18,'fqgkqnjqr3xnp2',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16',10,15.03,15.03,15.03,15.03,15.03,15.03,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000133514404296875}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(19,'tbth9vsj2ddwzs',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404',10,10.04,10.04,10.04,10.04,10.04,10.04,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000171661376953125}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(20,'gqjkz3v5f6d7sj',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16',10,15.04,15.04,15.04,15.04,15.04,15.04,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000133514404296875}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(21,'fbg6q9j9jwgt4z',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404',10,10.05,10.05,10.05,10.05,10.05,10.05,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000171661376953125}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(22,'tb7hbf32sj5s3v',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16',10,15.05,15.05,15.05,15.05,15.05,15.05,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000133514404296875}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(23,'bs3kxdm636vqfc',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404',10,10.06,10.06,10.06,10.06,10.06,10.06,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000171661376953125}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(24,'m3w8zhhk3vt9hq',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16',10,15.06,15.06,15.06,15.06,15.06,15.06,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000133514404296875}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(25,'xgsv84n24fpvsg',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404',10,10.07,10.07,10.07,10.07,10.07,10.07,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000171661376953125}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(26,'z89n6w74hw459k',4,'measured','confirmation',1,0,0,'ann','{"shelf":"top"}',NULL,NULL,'pr5tvgjz5',1,'2026-03-01 12:00:00.000110','2026-03-01 12:00:00.000110','1','/models/m.onnx','5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16',10,15.07,15.07,15.07,15.07,15.07,15.07,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb":0.0000133514404296875}',0.0,NULL,'valid','[]','{}',NULL,NULL);
INSERT INTO "results" VALUES(27,'rkjfjdwq68nq3v',5,'measured','user',1,0,0,'ann','{}',NULL,NULL,'z7xvw2p3h',1,'2026-03-01 12:30:01.000144','2026-03-01 12:30:01.000144','1','/models/m.onnx','29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404',3,1.10000000033333322768e+00,3.00000000000000044408e-01,1.0e-09,3.0,2.46,2.94599999999999972999e+00,1.65227116385295524914e+00,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb": 1.71661376953125e-05}',0.0,NULL,'unknown','[]','{"a": [1, null]}',NULL,NULL);
INSERT INTO "results" VALUES(28,'qs37h92b7h8rxv',6,'measured','health',1,0,0,'benchfleet','{"shelf": "top"}',NULL,NULL,'jsbnhjcw8',1,'2026-03-01 12:30:01.000163','2026-03-01 12:30:01.000163','1','op:conv?batch=1&height=56&width=56&channels=32&out_channels=64&kernel=3&stride=1&padding=same&dtype=fp32','0b5ca9ef5a2bd08b23ffd9741fd961f2082c79f53f39ecbd589d76d10ec35a1b',3,2.0,2.0,1.0,3.0,2.8,2.98,1.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"model_size_mb": 0.07050704956054688}',0.0,NULL,'unknown','[]','{}',NULL,NULL);
CREATE TABLE schedules (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	project TEXT, 
	cron TEXT NOT NULL, 
	timezone TEXT NOT NULL, 
	snapshot_paths JSON DEFAULT '[]' NOT NULL, 
	weighted_paths JSON DEFAULT '[]' NOT NULL, 
	file TEXT, 
	submitter TEXT NOT NULL, 
	token_id INTEGER, 
	paused BOOLEAN NOT NULL, 
	next_due_at DATETIME, 
	revision INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	removed_at DATETIME, 
	request JSON NOT NULL, 
	CONSTRAINT pk_schedules PRIMARY KEY (id), 
	CONSTRAINT fk_schedules_token_id FOREIGN KEY(token_id) REFERENCES tokens (id)
);
INSERT INTO "schedules" VALUES(1,'nightly',NULL,'30 12 1 3 *','UTC','["/models/m.onnx"]','[]',NULL,'ann',2,0,'2027-03-01 12:30:00.000000',1,'2026-03-01 12:00:00.000120',NULL,'{"name": "nightly", "cases": [{"case": {"name": "flaky", "model": {"source": "/models/m.onnx", "entry": "m.onnx", "files": [{"name": "m.onnx", "sha256": "29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404", "size": 18}]}}, "devices": ["gpu0"], "labels": {"note": "it''s \"\u00e9\" 100% \\ ; -- \u65e5\u672c"}}, {"case": {"name": "broken", "model": {"source": "/models/m.onnx", "entry": "m.onnx", "files": [{"name": "m.onnx", "sha256": "29a6a9f19463c8e9c592d2f06fa009fe46e351b618667e95eac63df77c56f404", "size": 18}]}}, "devices": ["gpu0"], "labels": {"note": "it''s \"\u00e9\" 100% \\ ; -- \u65e5\u672c"}}]}');
CREATE TABLE series (
	id INTEGER NOT NULL, 
	uid TEXT DEFAULT '' NOT NULL, 
	"key" TEXT NOT NULL, 
	project TEXT DEFAULT '' NOT NULL, 
	name TEXT NOT NULL, 
	runtime TEXT, 
	backend TEXT, 
	params JSON NOT NULL, 
	device_id INTEGER, 
	branch TEXT, 
	stale_since DATETIME, 
	revision INTEGER DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_series PRIMARY KEY (id), 
	CONSTRAINT uq_series_key UNIQUE ("key"), 
	CONSTRAINT fk_series_device_id FOREIGN KEY(device_id) REFERENCES devices (id)
);
INSERT INTO "series" VALUES(1,'74630b9b6120ea10','0ea9b85402db7b6365729adff9530877','owner','asr',NULL,NULL,'{}',NULL,NULL,NULL,0);
INSERT INTO "series" VALUES(2,'e3fdbcc1d5970e94','ee81eed36b1e6160ebd08e76bd975052','owner','old',NULL,NULL,'{}',3,NULL,NULL,2);
INSERT INTO "series" VALUES(3,'de228421d1e51693','98cbde1b27ec80537851fdc7036659e2','owner','undated',NULL,NULL,'{}',NULL,NULL,NULL,1);
INSERT INTO "series" VALUES(4,'d42a29391f0df7e7','0a33fbab7d8c9a788a1141cabd2fa27b','ann','m','onnxruntime','cpu','{}',1,NULL,NULL,7);
INSERT INTO "series" VALUES(5,'78612a7e83d71da1','1c10fb137a743b47625e66c05794078d','nightly','flaky','onnxruntime','cuda','{}',2,NULL,NULL,0);
INSERT INTO "series" VALUES(6,'f354659525c70995','d48185b883db548dcf1b530bdf70f506','benchfleet','benchfleet health check','onnxruntime','cpu','{"threads": 1}',1,NULL,NULL,0);
CREATE TABLE sessions (
	sha256 TEXT NOT NULL, 
	token_id INTEGER NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_sessions PRIMARY KEY (sha256), 
	CONSTRAINT fk_sessions_token_id FOREIGN KEY(token_id) REFERENCES tokens (id)
);
INSERT INTO "sessions" VALUES('16d2e3f9810b6ceac9c71710341aa1e6c2db0a8df82de9224902f43e6c4d3fc6',2,'2026-03-15 12:00:00.000008');
CREATE TABLE shares (
	name TEXT NOT NULL, 
	last_started_at DATETIME, 
	attended_until DATETIME, 
	CONSTRAINT pk_shares PRIMARY KEY (name)
);
INSERT INTO "shares" VALUES('ann','2026-03-01 12:30:01.000176',NULL);
INSERT INTO "shares" VALUES('	confirming fqdk74mg','2026-03-01 12:00:00.000107',NULL);
INSERT INTO "shares" VALUES('	health','2026-03-01 12:30:01.000160',NULL);
CREATE TABLE sweeps (
	id INTEGER NOT NULL, 
	uid TEXT NOT NULL, 
	name TEXT NOT NULL, 
	project TEXT DEFAULT '' NOT NULL, 
	submitter TEXT NOT NULL, 
	from_owner BOOLEAN NOT NULL, 
	share TEXT NOT NULL, 
	request_id TEXT, 
	created_at DATETIME NOT NULL, 
	change TEXT, 
	changed_to INTEGER, 
	changed_at DATETIME, 
	CONSTRAINT pk_sweeps PRIMARY KEY (id), 
	CONSTRAINT uq_sweeps_submitter_request_id UNIQUE (submitter, request_id), 
	CONSTRAINT uq_sweeps_uid UNIQUE (uid), 
	CONSTRAINT fk_sweeps_share FOREIGN KEY(share) REFERENCES shares (name)
);
INSERT INTO "sweeps" VALUES(1,'v2fh7zr7m','sweep','ann','ann',0,'ann',NULL,'2026-03-01 12:00:00.000021',NULL,NULL,NULL);
INSERT INTO "sweeps" VALUES(2,'v9r9kx29w','sweep','ann','ann',0,'ann',NULL,'2026-03-01 12:00:00.000032',NULL,NULL,NULL);
INSERT INTO "sweeps" VALUES(3,'jj9z86pb4','sweep','ann','ann',0,'ann',NULL,'2026-03-01 12:00:00.000043',NULL,NULL,NULL);
INSERT INTO "sweeps" VALUES(4,'vtsqdsbdj','sweep','ann','ann',0,'ann',NULL,'2026-03-01 12:00:00.000054',NULL,NULL,NULL);
INSERT INTO "sweeps" VALUES(5,'xjcgftktn','sweep','ann','ann',0,'ann',NULL,'2026-03-01 12:00:00.000065',NULL,NULL,NULL);
INSERT INTO "sweeps" VALUES(6,'ffdj76qdj','sweep','ann','ann',0,'ann',NULL,'2026-03-01 12:00:00.000076',NULL,NULL,NULL);
INSERT INTO "sweeps" VALUES(7,'gb3n8n69f','sweep','ann','ann',0,'ann',NULL,'2026-03-01 12:00:00.000087',NULL,NULL,NULL);
INSERT INTO "sweeps" VALUES(8,'pr5tvgjz5','confirm fqdk74mg','ann','ann',0,'	confirming fqdk74mg',NULL,'2026-03-01 12:00:00.000103',NULL,NULL,NULL);
INSERT INTO "sweeps" VALUES(9,'z7xvw2p3h','nightly','nightly','ann',0,'ann',NULL,'2026-03-01 12:30:01.000128',NULL,NULL,NULL);
INSERT INTO "sweeps" VALUES(10,'jsbnhjcw8','check pixel','benchfleet','benchfleet',1,'	health',NULL,'2026-03-01 12:30:01.000157',NULL,NULL,NULL);
INSERT INTO "sweeps" VALUES(11,'qd5ghn43h','sweep','ann','ann',0,'ann',NULL,'2026-03-01 12:30:01.000170',NULL,NULL,NULL);
INSERT INTO "sweeps" VALUES(12,'g8gnp6xf6','sweep','ann','ann',0,'ann',NULL,'2026-03-01 12:30:01.000173',NULL,NULL,NULL);
CREATE TABLE tokens (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	sha256 TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	disabled_at DATETIME, 
	CONSTRAINT pk_tokens PRIMARY KEY (id), 
	CONSTRAINT uq_tokens_sha256 UNIQUE (sha256)
);
INSERT INTO "tokens" VALUES(1,'w','worker','6fd893664fc62cc0192e804e3f69283011ab53cb03dda88e59747eae7d9dbc2d','2026-03-01 12:00:00.000003',NULL,NULL);
INSERT INTO "tokens" VALUES(2,'ann','submit','53ac35ed52ad6ba3676fad2416719acd1443ef9e13327dc95205e5e084ffa6b6','2026-03-01 12:00:00.000004',NULL,NULL);
INSERT INTO "tokens" VALUES(3,'gone','read','0ed11f26058e677d07b2f1feba28ebade6edea194b23231b656f7f35063bfb38','2026-03-01 12:00:00.000005','2026-03-01 12:00:00.000006',NULL);
CREATE TABLE unpooled (
	id INTEGER NOT NULL, 
	series INTEGER NOT NULL, 
	since DATETIME NOT NULL, 
	CONSTRAINT pk_unpooled PRIMARY KEY (id)
);
INSERT INTO "unpooled" VALUES(1,1,'2025-01-01 00:00:00.000000');
INSERT INTO "unpooled" VALUES(2,1,'2025-01-01 00:00:00.000000');
CREATE TABLE uploads (
	id INTEGER NOT NULL, 
	token_id INTEGER NOT NULL, 
	sha256 TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	began_at DATETIME, 
	CONSTRAINT pk_uploads PRIMARY KEY (id), 
	CONSTRAINT fk_uploads_token_id FOREIGN KEY(token_id) REFERENCES tokens (id)
);
INSERT INTO "uploads" VALUES(1,2,'5bf0a4709c8f9e977a3c32c0f724c574c873d3c8dcf33d102431f0b9ac28fd16',4096,NULL);
CREATE TABLE workers (
	name TEXT NOT NULL, 
	token_id INTEGER, 
	version TEXT NOT NULL, 
	runs_code_of TEXT NOT NULL, 
	seen_at DATETIME NOT NULL, 
	alive_until DATETIME NOT NULL, 
	process TEXT, 
	lock TEXT, 
	CONSTRAINT pk_workers PRIMARY KEY (name), 
	CONSTRAINT fk_workers_token_id FOREIGN KEY(token_id) REFERENCES tokens (id)
);
INSERT INTO "workers" VALUES('w',1,'0','nobody','2026-03-01 12:30:01.000122','2026-03-01 12:30:31.000122',NULL,NULL);
CREATE INDEX ix_incidents_changed_at_id ON incidents (changed_at, id);
CREATE INDEX ix_incidents_part_of ON incidents (part_of);
CREATE INDEX ix_decisions_subject ON decisions (subject);
CREATE INDEX ix_decisions_uid ON decisions (uid);
CREATE INDEX ix_notices_due_at ON notices (due_at);
CREATE UNIQUE INDEX one_valid_token_per_name ON tokens (name) WHERE revoked_at IS NULL;
CREATE INDEX ix_imports_content ON imports (content);
CREATE INDEX ix_uploads_sha256 ON uploads (sha256);
CREATE INDEX ix_uploads_token_id_size ON uploads (token_id, size);
CREATE INDEX ix_lanes_open ON lanes (open);
CREATE INDEX ix_sweeps_change ON sweeps (change);
CREATE UNIQUE INDEX one_schedule_per_name ON schedules (name) WHERE removed_at IS NULL;
CREATE INDEX ix_devices_temperature_c_id ON devices (temperature_c, id);
CREATE INDEX ix_devices_kind ON devices (kind);
CREATE INDEX ix_devices_worker ON devices (worker);
CREATE INDEX ix_firings_reported ON firings (reported);
CREATE INDEX ix_firings_sweep_id ON firings (sweep_id);
CREATE INDEX ix_firings_schedule_id_id ON firings (schedule_id, id);
CREATE INDEX ix_series_device_id ON series (device_id);
CREATE INDEX ix_series_name ON series (name);
CREATE UNIQUE INDEX ix_series_uid ON series (uid);
CREATE INDEX ix_series_stale_since ON series (stale_since);
CREATE INDEX ix_series_project ON series (project);
CREATE INDEX ix_lane_devices_device_id ON lane_devices (device_id);
CREATE INDEX ix_jobs_expires_at ON jobs (expires_at);
CREATE INDEX ix_jobs_sweep_id_state ON jobs (sweep_id, state);
CREATE INDEX ix_jobs_lane_order ON jobs (lane_id, state, priority DESC, id);
CREATE INDEX ix_alerts_found_by ON alerts (found_by);
CREATE INDEX ix_alerts_rerun ON alerts (rerun);
CREATE INDEX ix_alerts_changed_at_id ON alerts (changed_at, id);
CREATE INDEX ix_alerts_series_id ON alerts (series_id);
CREATE INDEX ix_alerts_incident ON alerts (incident);
CREATE INDEX ix_alerts_grouped ON alerts (grouped);
CREATE INDEX ix_alerts_announced ON alerts (announced);
CREATE INDEX ix_health_checks_device_id_id ON health_checks (device_id, id);
CREATE UNIQUE INDEX one_pending_check_per_device ON health_checks (device_id) WHERE ended_at IS NULL;
CREATE INDEX ix_results_import_id_ordered_at_id ON results (import_id, ordered_at, id);
CREATE INDEX ix_results_restored_by ON results (restored_by);
CREATE INDEX ix_results_suspect ON results (sweep, job_number, final) WHERE validity = 'suspect';
CREATE INDEX ix_results_sweep_job_number_id ON results (sweep, job_number, id);
CREATE INDEX ix_results_series_id_ordered_at_id ON results (series_id, ordered_at, id);
CREATE INDEX ix_results_ordered_at_id ON results (ordered_at, id);
CREATE UNIQUE INDEX one_live_attempt_per_device ON attempts (device_id) WHERE ended_at IS NULL;
CREATE INDEX ix_attempts_log_collected_at_ended_at ON attempts (log_collected_at, ended_at);
CREATE INDEX ix_attempts_job_id ON attempts (job_id);
CREATE INDEX ix_attempts_status_ended_at ON attempts (status, ended_at);
CREATE UNIQUE INDEX one_live_attempt_per_job ON attempts (job_id) WHERE ended_at IS NULL AND NOT abandoned;
CREATE INDEX ix_job_events_job_id ON job_events (job_id);
CREATE INDEX ix_job_events_sweep_id_id ON job_events (sweep_id, id);
CREATE INDEX ix_result_labels_key_value_ordered_at_result_id ON result_labels ("key", value, ordered_at, result_id);
CREATE VIEW benchfleet_metrics AS 
        SELECT * FROM (
            SELECT r.uid AS result_id, s.uid AS series, s.project, s.name, s.runtime, s.backend, s.params AS params, s.branch, d.name AS device, r.measured_at, r.validity,
    r.submitter, r.device_labels AS device_labels, m.name AS metric,
                CASE m.name WHEN 'median_ms' THEN r.median_ms WHEN 'p90_ms' THEN r.p90_ms WHEN 'p99_ms' THEN r.p99_ms WHEN 'load_ms' THEN r.load_ms WHEN 'first_run_ms' THEN r.first_run_ms WHEN 'peak_memory_mb' THEN r.peak_memory_mb WHEN 'peak_gpu_memory_mb' THEN r.peak_gpu_memory_mb WHEN 'items_per_s' THEN r.items_per_s ELSE (SELECT e.value FROM json_each(r.metrics) e WHERE e.key = m.name) END AS value, m.unit, m.better
            FROM results r JOIN series s ON s.id = r.series_id LEFT JOIN devices d ON d.id = s.device_id
            CROSS JOIN (SELECT 'median_ms' AS name, 'ms' AS unit, 'lower' AS better UNION ALL SELECT 'p90_ms' AS name, 'ms' AS unit, 'lower' AS better UNION ALL SELECT 'p99_ms' AS name, 'ms' AS unit, 'lower' AS better UNION ALL SELECT 'load_ms' AS name, 'ms' AS unit, 'lower' AS better UNION ALL SELECT 'first_run_ms' AS name, 'ms' AS unit, 'lower' AS better UNION ALL SELECT 'peak_memory_mb' AS name, 'MB' AS unit, 'lower' AS better UNION ALL SELECT 'peak_gpu_memory_mb' AS name, 'MB' AS unit, 'lower' AS better UNION ALL SELECT 'items_per_s' AS name, 'items/s' AS unit, 'higher' AS better UNION ALL SELECT 'model_size_mb' AS name, 'MB' AS unit, 'lower' AS better UNION ALL SELECT 'cold_start_ms' AS name, 'ms' AS unit, 'lower' AS better UNION ALL SELECT 'decode_tokens_per_s' AS name, 'tokens/s' AS unit, 'higher' AS better UNION ALL SELECT 'prefill_tokens_per_s' AS name, 'tokens/s' AS unit, 'higher' AS better UNION ALL SELECT 'combined_tokens_per_s' AS name, 'tokens/s' AS unit, 'higher' AS better UNION ALL SELECT 'ttft_ms' AS name, 'ms' AS unit, 'lower' AS better UNION ALL SELECT 'energy_mj' AS name, 'mJ' AS unit, 'lower' AS better UNION ALL SELECT 'energy_per_token_mj' AS name, 'mJ' AS unit, 'lower' AS better UNION ALL SELECT 'power_w' AS name, 'W' AS unit, 'lower' AS better UNION ALL SELECT 'idle_power_w' AS name, 'W' AS unit, 'lower' AS better UNION ALL SELECT 'cosine' AS name, 'of 1' AS unit, 'higher' AS better UNION ALL SELECT 'snr_db' AS name, 'dB' AS unit, 'higher' AS better UNION ALL SELECT 'top1_agreement' AS name, 'of 1' AS unit, 'higher' AS better UNION ALL SELECT name, unit, better FROM metrics) m
            WHERE r.final AND r.purpose = 'user' AND NOT r.excluded
        ) every_metric WHERE value IS NOT NULL;
CREATE VIEW benchfleet_results AS 
        SELECT r.uid AS id, r.series_id AS series_number, s.name, s.runtime, s.backend, s.params AS params, s.branch, d.name AS device, d.kind AS device_kind,
            d.model AS device_model, r.measured_at,
            (SELECT json_group_object(l.key, l.value) FROM result_labels l WHERE l.result_id = r.id) AS labels,
            r.source, r.sweep, r.import_id, r.runtime_version, r.model_sha256, r.iterations,
            coalesce(r.median_ms, r.mean_ms, r.min_ms, r.p90_ms, r.p99_ms, r.max_ms) AS level_ms,
            r.mean_ms, r.median_ms, r.min_ms, r.max_ms, r.p90_ms, r.p99_ms, r.stdev_ms, r.load_ms,
            r.first_run_ms, r.peak_memory_mb, r.items_per_s, r.validity, r.environment,
            s.uid AS series, s.project, r.submitter, r.device_labels AS device_labels
        FROM results r JOIN series s ON s.id = r.series_id LEFT JOIN devices d ON d.id = s.device_id WHERE r.final AND r.purpose = 'user' AND NOT r.excluded;
CREATE VIEW benchfleet_samples AS 
        SELECT r.uid AS result_id, r.series_id AS series_number, s.name, s.runtime, s.backend, s.params AS params, s.branch, d.name AS device, r.measured_at,
            e.key + 1 AS position, CAST(e.value AS DOUBLE PRECISION) AS sample_ms,
            s.uid AS series, s.project, r.submitter, r.device_labels AS device_labels
        FROM results r JOIN series s ON s.id = r.series_id LEFT JOIN devices d ON d.id = s.device_id JOIN result_samples t ON t.result_id = r.id CROSS JOIN json_each(t.samples_ms) e
        WHERE r.final AND r.purpose = 'user' AND NOT r.excluded;
CREATE VIEW benchfleet_labels AS 
        SELECT r.uid AS result_id, l.key, l.value
        FROM results r JOIN result_labels l ON l.result_id = r.id WHERE r.final AND r.purpose = 'user' AND NOT r.excluded;
COMMIT;
