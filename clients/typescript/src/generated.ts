// Generated from the OpenAPI document by `make typescript`. Do not edit.

export type Time = string | Date;

export const routes = {
  "add": { repeatable: true, quick: true, id: "write_id" },
  "admin.create_key": { repeatable: true, id: "write_id" },
  "admin.create_tenant": {},
  "admin.keys": { repeatable: true },
  "admin.quarantine": {},
  "admin.retry_quarantined": {},
  "admin.revoke_key": { repeatable: true },
  "admin.revoke_tenant": {},
  "admin.tenants": {},
  "admin.whoami": { repeatable: true, quick: true },
  "audit.actions": { repeatable: true },
  "audit.changes": { repeatable: true },
  "audit.export": { repeatable: true },
  "audit.head": {},
  "audit.lineage": { repeatable: true },
  "audit.policy": { repeatable: true },
  "audit.receipts": { repeatable: true },
  "audit.require_receipts": { repeatable: true },
  "audit.verify": {},
  "audit.verify_subject": { repeatable: true },
  "bind": { repeatable: true, quick: true },
  "brief": { repeatable: true, quick: true },
  "changes": { repeatable: true },
  "confirm": { repeatable: true, quick: true, id: "write_id" },
  "context": { repeatable: true, quick: true },
  "corrections.list": { repeatable: true },
  "corrections.report": { repeatable: true },
  "corrections.retract": { repeatable: true, id: "write_id" },
  "corrections.undo": { repeatable: true },
  "documents.delete": { repeatable: true, quick: true, id: "write_id" },
  "documents.get": { repeatable: true, quick: true },
  "documents.holders": { repeatable: true },
  "documents.list": { repeatable: true, quick: true },
  "documents.put": { repeatable: true, quick: true, id: "write_id" },
  "enrich": {},
  "erase": { repeatable: true, id: "write_id" },
  "erase_session": { repeatable: true, quick: true, id: "write_id" },
  "events": { repeatable: true, quick: true },
  "facts": { repeatable: true, quick: true },
  "feedback": { repeatable: true, quick: true, id: "write_id" },
  "forget": { repeatable: true, quick: true, id: "write_id" },
  "generations.compare": {},
  "generations.drop": {},
  "generations.list": {},
  "generations.promote": {},
  "generations.roll_back": {},
  "generations.start": {},
  "handle_feedback": { repeatable: true, id: "write_id" },
  "handover": { repeatable: true, quick: true, id: "write_id" },
  "history": { repeatable: true, quick: true, unlimited: true },
  "import": { repeatable: true, quick: true, id: "write_id" },
  "includes.default": { repeatable: true, quick: true },
  "includes.set_default": { repeatable: true },
  "lessons.approve": { repeatable: true },
  "lessons.list": { repeatable: true },
  "lessons.reject": { repeatable: true },
  "link": { repeatable: true, quick: true, id: "write_id" },
  "links": { repeatable: true, quick: true },
  "list_feedback": { repeatable: true, quick: true },
  "monitor.health": { repeatable: true },
  "monitor.pulse": { repeatable: true },
  "overview": { repeatable: true, quick: true },
  "policies.list": { repeatable: true, quick: true },
  "policies.put": { repeatable: true, id: "write_id" },
  "policies.withdraw": { repeatable: true, id: "write_id" },
  "preview_forget": { repeatable: true, quick: true },
  "privacy.apply_retention": { repeatable: true, unlimited: true },
  "privacy.erasures": { repeatable: true },
  "privacy.ledger": {},
  "privacy.opt_in": { repeatable: true, quick: true },
  "privacy.opt_out": { repeatable: true, quick: true },
  "privacy.place_hold": { repeatable: true, id: "write_id" },
  "privacy.policy": { repeatable: true },
  "privacy.reapply": {},
  "privacy.release_hold": { repeatable: true },
  "privacy.resume_retention": {},
  "privacy.rotate_master_key": {},
  "privacy.set_retention": { repeatable: true },
  "privacy.share": { repeatable: true, id: "write_id" },
  "rebuild": {},
  "record": { repeatable: true, quick: true, id: "id" },
  "related": { repeatable: true, quick: true },
  "remember": { repeatable: true, quick: true, id: "write_id" },
  "replay": { repeatable: true, quick: true },
  "reprocess": {},
  "retract": { repeatable: true, quick: true, id: "write_id" },
  "search": { repeatable: true, quick: true },
  "sensitive.classes": { repeatable: true },
  "sensitive.release": { repeatable: true },
  "sensitive.withhold": { repeatable: true },
  "sessions.checkpoint": { repeatable: true, quick: true, id: "write_id" },
  "sessions.end": { repeatable: true, quick: true, id: "write_id" },
  "sessions.list": { repeatable: true, quick: true },
  "sessions.open": { repeatable: true, quick: true, id: "write_id" },
  "sessions.resume": { repeatable: true, quick: true, id: "write_id" },
  "sessions.timeline": { repeatable: true, quick: true },
  "sessions.update_task": { repeatable: true, quick: true, id: "write_id" },
  "set_state": { repeatable: true, quick: true, id: "write_id" },
  "status": { repeatable: true },
  "sync": {},
  "teaching.add": { repeatable: true, id: "write_id" },
  "teaching.apply": { repeatable: true, id: "write_id" },
  "teaching.preview": { repeatable: true },
  "teaching.remove": { repeatable: true, id: "write_id" },
  "teaching.roll_back": { repeatable: true, id: "write_id" },
  "teaching.show": { repeatable: true },
  "tenant.customers": { repeatable: true },
  "tenant.events": { repeatable: true },
  "tenant.facts": { repeatable: true },
  "tenant.feedback": { repeatable: true },
  "tenant.find": { repeatable: true },
  "unlink": { repeatable: true, quick: true, id: "write_id" },
  "working_memory": { repeatable: true, quick: true },
};

type Schemas = components["schemas"];

export interface Calls {
  /** Appends messages to one subject's memory. */
  add: { takes: Schemas["Add"]; gives: Schemas["Added"] };
  admin: {
    /** Makes an API key for the caller's tenant. From the first on, servers demand a key. */
    create_key: { takes: Schemas["CreateKey"]; gives: Schemas["NewApiKey"] };
    /** Lets a tenant have API keys. Creating one that exists changes nothing. */
    create_tenant: { takes: Schemas["CreateTenant"]; gives: Schemas["Tenant"] };
    /** The tenant's keys, revoked and expired ones too, oldest first. */
    keys: { takes: Schemas["ListKeys"]; gives: Schemas["ApiKeys"] };
    /** The records that could not be folded, and have not been retried since. */
    quarantine: { takes: Schemas["ListQuarantine"]; gives: Schemas["Quarantine"] };
    /** Appends quarantined records to the log again, byte for byte, and waits for their fold. */
    retry_quarantined: { takes: Schemas["RetryQuarantined"]; gives: Schemas["Retried"] };
    /** Stops a key from working, for good. */
    revoke_key: { takes: Schemas["RevokeKey"]; gives: Schemas["ApiKey"] };
    /** Revokes every key of a tenant, and refuses it new ones. Its memory stays. */
    revoke_tenant: { takes: Schemas["RevokeTenant"]; gives: Schemas["Tenant"] };
    /** The tenants that were created, oldest first. */
    tenants: { takes: Schemas["ListTenants"]; gives: Schemas["Tenants"] };
    /** The tenant, role, subject, grants and person that calls are made with. */
    whoami: { takes: Schemas["Whoami"]; gives: Schemas["Identity"] };
  };
  audit: {
    /** What auditors, admins and operators have done in this tenant, newest first. */
    actions: { takes: Schemas["ListActions"]; gives: Schemas["ActionList"] };
    /** The difference between what was known at two moments. */
    changes: { takes: Schemas["ListChanges"]; gives: Schemas["afterlog__api__audit__Changes"] };
    /** All that is held on a subject, readably, with a proof that can be checked offline. */
    export: { takes: Schemas["Export"]; gives: Schemas["Exported"] };
    /** Signs the log as it stands. Keep the result elsewhere, and `verify` against it later. */
    head: { takes: Schemas["SignHead"]; gives: Schemas["SignedHead"] };
    /** Where a fact came from, and what it replaced. */
    lineage: { takes: Schemas["GetLineage"]; gives: Schemas["Lineage"] };
    /** Whether the tenant requires receipts. */
    policy: { takes: Schemas["GetAuditPolicy"]; gives: Schemas["AuditPolicy"] };
    /** The tenant's receipts, newest first. */
    receipts: { takes: Schemas["ListReceipts"]; gives: Schemas["ReceiptList"] };
    /** Has each read by an agent key or a bound key leave a receipt, even with `record=False`. */
    require_receipts: { takes: Schemas["RequireReceipts"]; gives: Schemas["AuditPolicy"] };
    /** Checks every record and chain, the projections against the log, and the signed heads. */
    verify: { takes: Schemas["Verify"]; gives: Schemas["Verdict"] };
    /** Checks the records, chains and projections of one subject and its linked visitors. */
    verify_subject: { takes: Schemas["VerifySubject"]; gives: Schemas["Verdict"] };
  };
  /** What each field of a tool's input may be, from entities, state and facts. */
  bind: { takes: Schemas["Bind"]; gives: Schemas["Candidates"] };
  /** What someone who takes a session over needs to know, within a budget. */
  brief: { takes: Schemas["ReadBrief"]; gives: Schemas["HandoverBrief"] };
  /** How the tenant's facts, or one subject's, have changed since a cursor. */
  changes: { takes: Schemas["ReadChanges"]; gives: Schemas["afterlog__api__facts__Changes"] };
  /** Says that a fact is right. It holds, and whatever contradicts it gives way. */
  confirm: { takes: Schemas["Confirm"]; gives: Schemas["Fact"] };
  /** What an agent should be told now: facts, recalled turns and the session's recent ones. */
  context: { takes: Schemas["BuildContext"]; gives: Schemas["Context"] };
  corrections: {
    /** The tenant's bulk corrections, newest first. */
    list: { takes: Schemas["ListCorrections"]; gives: Schemas["CorrectionList"] };
    /** The customers, facts and receipts that a correction reached. */
    report: { takes: Schemas["ReportCorrection"]; gives: Schemas["CorrectionReport"] };
    /** Retracts all that an agent version or a rule wrote within a time range. */
    retract: { takes: Schemas["RetractInBulk"]; gives: Schemas["CorrectionReport"] };
    /** Puts back what a correction retracted. What has been said or retracted since still counts. */
    undo: { takes: Schemas["UndoCorrection"]; gives: Schemas["Correction"] };
  };
  documents: {
    /** Erases documents, with every earlier version. */
    delete: { takes: Schemas["DeleteDocuments"]; gives: Schemas["Deleted"] };
    /** The documents that have these keys, of those that exist. */
    get: { takes: Schemas["GetDocuments"]; gives: Schemas["Listing_Document_"] };
    /** The tenant's subjects that hold a document under a prefix. It scans, so it is slow. */
    holders: { takes: Schemas["ListHolders"]; gives: Schemas["Holders"] };
    /** The documents whose keys start with any of the prefixes. */
    list: { takes: Schemas["ListDocuments"]; gives: Schemas["Listing_Document_"] };
    /** Stores documents, in the order given. */
    put: { takes: Schemas["PutDocuments"]; gives: Schemas["Stored"] };
  };
  /** Has the LLM read now all of a subject that it has not, as if each session had ended. */
  enrich: { takes: Schemas["Enrich"]; gives: Schemas["Enrichment"] };
  /** Erases all that is held on a subject for good, by destroying its keys. */
  erase: { takes: Schemas["Erase"]; gives: Schemas["Erasure"] };
  /** Erases one session for good, by destroying its keys. */
  erase_session: { takes: Schemas["EraseSession"]; gives: Schemas["Erasure"] };
  /** A subject's business events, in the order in which they happened. */
  events: { takes: Schemas["Events"]; gives: Schemas["Listing_BusinessEvent_"] };
  /** The facts that hold, or with `history`, all that there have been. */
  facts: { takes: Schemas["Facts"]; gives: Schemas["Listing_Fact_"] };
  /** Logs that a recall helped, was wrong or missed something, or how its task ended. */
  feedback: { takes: Schemas["GiveFeedback"]; gives: Schemas["Feedback"] };
  /** Erases one message, event or fact, and all that was derived from it. */
  forget: { takes: Schemas["Forget"]; gives: Schemas["Erasure"] };
  generations: {
    /** How a generation's facts and contexts differ from the live one's. */
    compare: { takes: Schemas["Compare"]; gives: Schemas["Differences"] };
    /** Deletes a generation that is not live. Receipts do not need it. */
    drop: { takes: Schemas["Drop"]; gives: Schemas["GenerationInfo"] };
    /** The generations that have not been dropped, oldest first. */
    list: { takes: Schemas["ListGenerations"]; gives: Schemas["GenerationList"] };
    /** Catches a generation up with the log, and makes it live. The old one is kept. */
    promote: { takes: Schemas["Promote"]; gives: Schemas["GenerationInfo"] };
    /** Promotes the generation that was live before this one. A second goes further back. */
    roll_back: { takes: Schemas["RollBack"]; gives: Schemas["GenerationInfo"] };
    /** Starts or resumes a build, and answers at once. It does not promote. */
    start: { takes: Schemas["StartGeneration"]; gives: Schemas["GenerationInfo"] };
  };
  /** Marks a piece of feedback as dealt with, or as open again. */
  handle_feedback: { takes: Schemas["HandleFeedback"]; gives: Schemas["Feedback"] };
  /** Logs the transfer of a session to another bot or to a human, and gives them a brief. */
  handover: { takes: Schemas["Handover"]; gives: Schemas["HandoverBrief"] };
  /** A subject's messages, oldest first. */
  history: { takes: Schemas["History"]; gives: Schemas["Listing_Message_"] };
  /** Appends messages of many subjects. Bad lines are named, and the good ones are kept. */
  import: { takes: Schemas["Import"]; gives: Schemas["Imported"] };
  includes: {
    /** The subjects that every search and context of the tenant sees. */
    default: { takes: Schemas["GetDefaultIncludes"]; gives: Schemas["Includes"] };
    /** Replaces the subjects that every search and context of the tenant sees. */
    set_default: { takes: Schemas["SetDefaultIncludes"]; gives: Schemas["Includes"] };
  };
  lessons: {
    /** Copies a lesson to shared memory. Erasing its evidence erases the copy. */
    approve: { takes: Schemas["ApproveLesson"]; gives: Schemas["Lesson"] };
    /** The tenant's lessons that wait for review, or those of another status. Oldest first. */
    list: { takes: Schemas["ListLessons"]; gives: Schemas["LessonList"] };
    /** Keeps a lesson to its own customer, and erases any copy that was shared. */
    reject: { takes: Schemas["RejectLesson"]; gives: Schemas["Lesson"] };
  };
  /** Joins an anonymous user's memory to a customer's, so that the customer has one history. */
  link: { takes: Schemas["LinkVisitor"]; gives: Schemas["Link"] };
  /** The visitors that are linked to a customer, directly or through one another. */
  links: { takes: Schemas["ListLinks"]; gives: Schemas["Listing_Link_"] };
  /** The feedback on a subject's recalls, oldest first. */
  list_feedback: { takes: Schemas["ListFeedback"]; gives: Schemas["FeedbackList"] };
  monitor: {
    /** How the tenant's latest contexts fared, by their receipts. */
    health: { takes: Schemas["CheckHealth"]; gives: Schemas["Health"] };
    /** Throughput, latency and lag. It is cheap enough to ask every few seconds. */
    pulse: { takes: Schemas["TakePulse"]; gives: Schemas["Pulse"] };
  };
  /** How much is held on a subject, its chief facts, and when they were learnt. */
  overview: { takes: Schemas["GetOverview"]; gives: Schemas["Overview"] };
  policies: {
    /** The versions in force at `now`, or with `history` all. By default of `shared:policies`. */
    list: { takes: Schemas["ListPolicies"]; gives: Schemas["Listing_PolicyVersion_"] };
    /** Publishes the next version of a policy or, with steps, of a playbook. */
    put: { takes: Schemas["PutPolicy"]; gives: Schemas["PublishedPolicy"] };
    /** Ends a policy, with any version that is still to come. Its history stays. */
    withdraw: { takes: Schemas["WithdrawPolicy"]; gives: Schemas["PublishedPolicy"] };
  };
  /** What `forget` would erase, given the same arguments. It erases nothing. */
  preview_forget: { takes: Schemas["PreviewForget"]; gives: Schemas["ForgetPreview"] };
  privacy: {
    /** Applies the tenant's retention now. It also runs by itself, every hour. */
    apply_retention: { takes: Schemas["ApplyRetention"]; gives: Schemas["RetentionApplied"] };
    /** The tenant's erasures, newest first. */
    erasures: { takes: Schemas["ListErasures"]; gives: Schemas["ErasureList"] };
    /** Every erasure, hold, opt-out and change of access so far, signed. A restore needs it. */
    ledger: { takes: Schemas["GetLedger"]; gives: Schemas["Ledger"] };
    /** Starts remembering a subject again, after an opt-out. */
    opt_in: { takes: Schemas["OptIn"]; gives: Schemas["OptedOut"] };
    /** Stops remembering a subject. What is held already stays until it is erased. */
    opt_out: { takes: Schemas["OptOut"]; gives: Schemas["OptedOut"] };
    /** Blocks erasure and retention for a subject, or with none, for the whole tenant. */
    place_hold: { takes: Schemas["PlaceHold"]; gives: Schemas["Hold"] };
    /** The tenant's retention and legal holds, or only the holds that cover one subject. */
    policy: { takes: Schemas["GetPolicy"]; gives: Schemas["Policy"] };
    /** Brings a restored store up to date with a ledger from a later copy of it. */
    reapply: { takes: Schemas["Reapply"]; gives: Schemas["Reapplied"] };
    /** Lifts a legal hold. */
    release_hold: { takes: Schemas["ReleaseHold"]; gives: Schemas["Hold"] };
    /** Waives the ledger that a restored store is waiting for, so that retention runs again. */
    resume_retention: { takes: Schemas["ResumeRetention"]; gives: Schemas["Resumed"] };
    /** Wraps every data key under a new master key. The log is not rewritten. */
    rotate_master_key: { takes: Schemas["RotateMasterKey"]; gives: Schemas["Rotated"] };
    /** Has sessions erased once their last activity is this old. None keeps them for ever. */
    set_retention: { takes: Schemas["SetRetention"]; gives: Schemas["Policy"] };
    /** Copies a fact, such as a lesson, to shared memory. Erasing its evidence erases the copy. */
    share: { takes: Schemas["Share"]; gives: Schemas["Shared"] };
  };
  /** Folds the whole log into new projections, switches to them, and drops the old ones. */
  rebuild: { takes: Schemas["Rebuild"]; gives: Schemas["Rebuilt"] };
  /** Logs something that happened in the business, such as a refund approved. */
  record: { takes: Schemas["Record"]; gives: Schemas["Recorded"] };
  /** The facts around a person or thing, or those at the end of a path of attributes. */
  related: { takes: Schemas["Related"]; gives: Schemas["Listing_RelatedFact_"] };
  /** States a fact. It replaces the attribute's other values, unless that holds `many`. */
  remember: { takes: Schemas["Remember"]; gives: Schemas["Fact"] };
  /** Exactly what a read handed to an agent, apart from what has been erased since. */
  replay: { takes: Schemas["Replay"]; gives: Schemas["Replayed"] };
  /** Builds a new generation beside the live one, reports the differences, and switches. */
  reprocess: { takes: Schemas["Reprocess"]; gives: Schemas["Reprocessed"] };
  /** Says that a fact was wrong. A value that it had replaced holds again. */
  retract: { takes: Schemas["Retract"]; gives: Schemas["Fact"] };
  /** The messages and current facts that best match a query, best first. */
  search: { takes: Schemas["Search"]; gives: Schemas["Listing_Hit_"] };
  sensitive: {
    /** The built-in classes and the tenant's own, and whether each is withheld. */
    classes: { takes: Schemas["ListClasses"]; gives: Schemas["DataClasses"] };
    /** Lets every key see a class again. */
    release: { takes: Schemas["ReleaseClass"]; gives: Schemas["DataClass"] };
    /** Withholds a class from every key that is not granted it, in all past data too. */
    withhold: { takes: Schemas["WithholdClass"]; gives: Schemas["DataClass"] };
  };
  sessions: {
    /** Names the session's present state, entities, intent and task, to resume from. */
    checkpoint: { takes: Schemas["SaveCheckpoint"]; gives: Schemas["Noted"] };
    /** Ends a session. Its entities and open tasks carry over, and a user's message reopens it. */
    end: { takes: Schemas["EndSession"]; gives: Schemas["Noted"] };
    /** A subject's sessions, the latest first, each with its summary. */
    list: { takes: Schemas["ListSessions"]; gives: Schemas["Listing_SessionInfo_"] };
    /** Gives a session its channel and its case, before its first message or at any time after. */
    open: { takes: Schemas["OpenSession"]; gives: Schemas["Noted"] };
    /** Puts a checkpoint back, in the session that saved it unless another is given. */
    resume: { takes: Schemas["Resume"]; gives: Schemas["Noted"] };
    /** How a subject's intents, state and tasks have changed, oldest first. */
    timeline: { takes: Schemas["Timeline"]; gives: Schemas["Listing_Change_"] };
    /** Adds to the session's open task, or with a new goal begins another. Gives the task's id. */
    update_task: { takes: Schemas["UpdateTask"]; gives: Schemas["Noted"] };
  };
  /** Sets state variables of a session. A null removes one. */
  set_state: { takes: Schemas["SetState"]; gives: Schemas["Noted"] };
  /** What the store holds, and how far its projections have come. It waits for nothing. */
  status: { takes: Schemas["Status"]; gives: Schemas["StoreStatus"] };
  /** Returns once every projection has caught up with what the log holds now. */
  sync: { takes: Schemas["Sync"]; gives: Schemas["Synced"] };
  teaching: {
    /** Says which fact some words of a message state, or that they state no such fact. */
    add: { takes: Schemas["AddExample"]; gives: Schemas["Example"] };
    /** Puts the examples in force, as a new version. Past messages are then read again. */
    apply: { takes: Schemas["ApplyTeaching"]; gives: Schemas["Teaching"] };
    /** What `teaching.apply` would change. A page reads a few hundred messages, and logs nothing. */
    preview: { takes: Schemas["PreviewTeaching"]; gives: Schemas["TeachingPreview"] };
    /** Takes an example out of the draft. If it is in force, it stays so until `teaching.apply`. */
    remove: { takes: Schemas["RemoveExample"]; gives: Schemas["Teaching"] };
    /** Puts the version before this one in force. Its examples stay, as a draft. */
    roll_back: { takes: Schemas["RollBackTeaching"]; gives: Schemas["Teaching"] };
    /** The tenant's examples, the version in force, and how far the past has been read under it. */
    show: { takes: Schemas["ShowTeaching"]; gives: Schemas["Teaching"] };
  };
  tenant: {
    /** The tenant's users and devices, the most recently active first. */
    customers: { takes: Schemas["ListCustomers"]; gives: Schemas["Page_Customer_"] };
    /** The business events of all the tenant's subjects, the latest first. */
    events: { takes: Schemas["TenantEvents"]; gives: Schemas["Page_CustomerEvent_"] };
    /** The facts of all the tenant's subjects, as `facts` gives them, one customer after another. */
    facts: { takes: Schemas["TenantFacts"]; gives: Schemas["Page_CustomerFact_"] };
    /** The feedback on all the tenant's recalls, newest first. */
    feedback: { takes: Schemas["TenantFeedback"]; gives: Schemas["Page_Feedback_"] };
    /** The customers behind an order number, an e-mail address, a phone number or their own id. */
    find: { takes: Schemas["FindCustomers"]; gives: Schemas["Page_Customer_"] };
  };
  /** Undoes a link. Each keeps what was written under its own id. */
  unlink: { takes: Schemas["UnlinkVisitor"]; gives: Schemas["Unlinked"] };
  /** A session's last turns, entities, intent, state and tasks. */
  working_memory: { takes: Schemas["ReadWorkingMemory"]; gives: Schemas["WorkingMemory"] };
}

export interface components {
  schemas: {
    Action: {
      call: string;
      at: string;
      role: string;
      actor: components["schemas"]["Actor"];
      subject_hashes: string[];
    };
    ActionList: {
      items: components["schemas"]["Action"][];
      cursor: string | null;
    };
    /** Who made a write or a read. */
    Actor: {
      agent?: string | null;
      version?: string | null;
      human?: boolean;
      trace?: string | null;
      key?: string | null;
      person?: string | null;
    };
    /** Appends messages to one subject's memory. */
    Add: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /**
       * OpenAI-style messages, each with optional `id`, `at`, `name`, `session` and `metadata`.
       *
       *     One with the role `note` is a staff note, which only `history` gives back, and only if asked.
       */
      messages: unknown[];
      /** The conversation. By default an implicit one for the UTC day. */
      session?: string | null;
      /** Such as `chat` or `email`. It is the session's from here on, as is the case. */
      channel?: string | null;
      /** The ticket that the session belongs to. */
      case?: string | null;
      /**
       * Whether to wait, briefly, until the messages are readable.
       * @default true
       */
      wait?: boolean;
    };
    /**
     * Says which fact some words of a message state, or that they state no such fact.
     *
     *     Nothing is read otherwise until `teaching.apply`.
     */
    AddExample: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** The message's id. */
      message: string;
      /** The value, as the message spells it. */
      words: string;
      /** A known attribute, or a new one. */
      attribute: string;
      /**
       * Makes it a counter-example.
       * @default false
       */
      wrong?: boolean;
      /**
       * If the message has the words more than once, those nearest to this character are meant.
       * @default 0
       */
      start?: number;
      /** Of a new attribute. By default `profile`. */
      kind?: ("identifier" | "profile" | "preference" | "constraint" | "state" | "relation") | null;
      /** Whether a new attribute holds several values at once. By default a new one replaces. */
      many?: boolean | null;
    };
    Added: {
      /** One for each message given, in order. */
      ids: string[];
      /** The ids that had been written before. Those messages changed nothing. */
      duplicates: string[];
      /** The place in the log of the last record appended, if any was. */
      position: string | null;
      /** Whether reads see the messages yet. They are durable either way. */
      readable: boolean;
      /** The subject has asked not to be remembered, so nothing was stored. */
      opted_out: boolean;
    };
    ApiKey: {
      /** Names the key in logs and receipts. It is no secret. */
      id: string;
      tenant: string;
      /** @enum {string} */
      role: "agent" | "auditor" | "admin";
      /** Of the one subject that it is bound to, if it is. */
      subject_hash: string | null;
      label: string | null;
      /** What it may do or see beyond its role. */
      grants: string[];
      created_at: string;
      revoked_at: string | null;
      /** When it stops working by itself, if it does. */
      expires_at: string | null;
    };
    ApiKeys: {
      items: components["schemas"]["ApiKey"][];
    };
    /** Applies the tenant's retention now. It also runs by itself, every hour. */
    ApplyRetention: {
      /**
       * Only counts.
       * @default false
       */
      dry_run?: boolean;
      /** Stops after so many subjects with expired sessions, and gives a cursor. */
      limit?: number | null;
      /** From an earlier call, to go on where it stopped. */
      cursor?: string | null;
    };
    /** Puts the examples in force, as a new version. Past messages are then read again. */
    ApplyTeaching: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Apply only if the examples are still those of this draft, as a preview named it. */
      draft?: string | null;
    };
    /** Copies a lesson to shared memory. Erasing its evidence erases the copy. */
    ApproveLesson: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** The lesson's id, as listed. */
      id: string;
      /** Act only if its review still stands so, as another reviewer may have been quicker. */
      expected_status?: ("pending" | "approved" | "rejected") | null;
      /**
       * Where the copy goes.
       * @default shared:lessons
       */
      to?: string;
      /** The words to share, if not the lesson's own, such as without the customer's name. */
      text?: string | null;
    };
    AuditPolicy: {
      /** Whether agent keys and bound keys leave a receipt even with `record=False`. */
      receipts_required: boolean;
    };
    Authorisation: {
      /** The fact's. */
      id: string;
      value: string;
      expires_at: string | null;
    };
    /** The tenant's reads and writes that ended in one interval. */
    Beat: {
      /** The interval's start. */
      at: string;
      reads: number;
      writes: number;
      /** Those that the writes added. */
      messages: number;
      /** Calls that ended in an error, whoever was at fault. */
      failures: number;
      median_ms: number | null;
      p95_ms: number | null;
    };
    /** What each field of a tool's input may be, from entities, state and facts. */
    Bind: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /** Each field's name, with any other names that memory may know it by. */
      fields: {
        [key: string]: string[];
      };
      /** What the customer has just said. */
      query?: string | null;
      /** The current conversation. */
      session?: string | null;
    };
    /**
     * What an agent should be told now: facts, recalled turns and the session's recent ones.
     *
     *     It never exceeds `budget`: 2,000 tokens by default, or a `share` of a model's `window`.
     *     `required` names what must be in it.
     */
    BuildContext: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /**
       * Other subjects to read too, such as `shared:policies`, `agent:billing` or `device:7`.
       * @default []
       */
      include?: string[];
      /** What the customer has just said. */
      query?: string | null;
      /** The current conversation. */
      session?: string | null;
      /** The most tokens that it may hold. By default 2,000, or the `share` of the `window`. */
      budget?: number | null;
      /** The size of the model's context window, to give the budget as a share of it. */
      window?: number | null;
      /**
       * How much of `window` to use, from 0 to 1.
       * @default 0.5
       */
      share?: number;
      /** What the budget counts: `o200k_base`, `cl100k_base` or `characters`. */
      tokenizer?: string | null;
      /**
       * What must be in it: ids, facts' attributes, kinds or values, state variables, or "task".
       * @default []
       */
      required?: string[];
      /**
       * Whether it holds the session's own turns, which the caller's prompt may have already.
       * @default true
       */
      recent?: boolean;
      /** How much age counts. */
      recency?: ("ties" | "decay" | "steps") | null;
      /** How relevant a match must be, from 0 to 1. */
      min_confidence?: number | null;
    };
    BusinessEvent: {
      id: string;
      type: string;
      entities: {
        [key: string]: components["schemas"]["JsonValue"];
      };
      outcome: string | null;
      at: string;
      session: string;
    };
    Candidate: {
      value: components["schemas"]["JsonValue"];
      /** @enum {string} */
      origin: "query" | "state" | "tool" | "entity" | "fact" | "user" | "resolver";
      /** The id of the message, fact or write that it came from. */
      source: string | null;
      session: string | null;
      at: string | null;
    };
    Candidates: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      /** None for a field means that it is missing, and several that it is ambiguous. */
      fields: {
        [key: string]: components["schemas"]["Candidate"][];
      };
    };
    /** How the tenant's latest contexts fared, by their receipts. */
    CheckHealth: {
      /**
       * How many contexts to look at.
       * @default 200
       */
      sample?: number;
    };
    /** How a generation's facts and contexts differ from the live one's. */
    Compare: {
      /** The generation's, as listed. */
      number: number;
    };
    /** Says that a fact is right. It holds, and whatever contradicts it gives way. */
    Confirm: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Write only if the attribute is still at this version. A new attribute is at 0. */
      expected_version?: number | null;
      /** The fact's id. */
      id: string;
    };
    Context: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      text: string;
      /** The same for a chat API: memory in a system message, and then the recent turns. */
      messages: {
        [key: string]: unknown;
      }[];
      /** Of `text`. Neither it nor `messages` exceeds the budget. */
      tokens: number;
      items: components["schemas"]["Item"][];
      omitted: components["schemas"]["Omission"][];
      /** From 0 to 1, that something is remembered about the query, if there was one. */
      confidence: number | null;
      trace: components["schemas"]["Trace"];
    };
    Correction: {
      /** A dry run has none. */
      id: string | null;
      /**
       * One that stays `applying` or `undoing` was cut short. The same call again finishes it.
       * @enum {string}
       */
      state: "dry-run" | "applying" | "applied" | "undoing" | "undone";
      selection: components["schemas"]["Selection"];
      reason: string | null;
      actor: components["schemas"]["Actor"];
      started_at: string;
      finished_at: string | null;
      undone_by: components["schemas"]["Actor"] | null;
      undone_at: string | null;
      /** Of all that it reached. A dry run counts on its first page only. */
      counts: components["schemas"]["Counts"] | null;
    };
    CorrectionList: {
      items: components["schemas"]["Correction"][];
    };
    CorrectionReport: {
      /** A dry run has none. */
      id: string | null;
      /**
       * One that stays `applying` or `undoing` was cut short. The same call again finishes it.
       * @enum {string}
       */
      state: "dry-run" | "applying" | "applied" | "undoing" | "undone";
      selection: components["schemas"]["Selection"];
      reason: string | null;
      actor: components["schemas"]["Actor"];
      started_at: string;
      finished_at: string | null;
      undone_by: components["schemas"]["Actor"] | null;
      undone_at: string | null;
      /** Of all that it reached. A dry run counts on its first page only. */
      counts: components["schemas"]["Counts"] | null;
      customers: components["schemas"]["CustomerReached"][];
      /** Where the next page of customers starts, if there is one. */
      cursor: string | null;
      warnings: string[];
    };
    /** What has been said against a verified state. */
    Counterclaim: {
      value: string;
      evidence: components["schemas"]["Evidence"];
    };
    Counts: {
      customers: number;
      retracted: number;
      kept: number;
      restored: number;
      changed: number;
      receipts: number;
    };
    /**
     * Makes an API key for the caller's tenant. From the first on, servers demand a key.
     *
     *     Keep its `secret`, which cannot be listed later.
     */
    CreateKey: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /**
       * What the key may do.
       * @enum {string}
       */
      role: "agent" | "auditor" | "admin";
      /** Binds the key to this user alone. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** What it is for. It is kept for ever, so put no customer's name in it. */
      label?: string | null;
      /**
       * `tenant:read` for questions across the tenant; `sensitive:<class>` to see that class.
       * @default []
       */
      grants?: string[];
      /** How long it works, as in 12h or 90d. By default, until it is revoked. */
      expires_in?: string | null;
      /** Instead of `expires_in`. */
      expires_at?: Time | null;
    };
    /** Lets a tenant have API keys. Creating one that exists changes nothing. */
    CreateTenant: {
      /** The tenant's id. */
      id: string;
    };
    Customer: {
      subject: string;
      /** The id, if the subject is a user. */
      user: string | null;
      name: string | null;
      /** When its latest message or business event happened. */
      last_active: string | null;
      messages: number;
      matches: components["schemas"]["Match"][];
    };
    CustomerEvent: {
      id: string;
      type: string;
      entities: {
        [key: string]: components["schemas"]["JsonValue"];
      };
      outcome: string | null;
      at: string;
      session: string;
      subject: string;
      /** The subject, or the customer to whom it is linked. */
      customer: string;
    };
    CustomerFact: {
      id: string;
      subject: string;
      about: string;
      attribute: string;
      value: components["schemas"]["JsonValue"];
      kind: string;
      /** @enum {string} */
      status: "active" | "pending" | "superseded" | "retracted" | "expired";
      /** On whose word its value, or a task's state, stands. */
      source: string;
      /**
       * Whether a system verified it, someone confirmed it, it was stated, or it was inferred.
       *
       *     It is not `verified` while a detail or the due date rests on someone's word alone.
       * @enum {string}
       */
      basis: "verified" | "confirmed" | "stated" | "inferred";
      /** The source of each part: `value`, `state`, `due`, `reference` and `details.NAME`. */
      sources: {
        [key: string]: string;
      };
      /** When a system verified its value, or a task's state. */
      verified_at: string | null;
      claim: components["schemas"]["Counterclaim"] | null;
      confidence: number;
      importance: number;
      valid_from: string;
      valid_to: string | null;
      /** When it lapses, unless it is said again. */
      expires_at: string | null;
      recorded_at: string;
      evidence: components["schemas"]["Evidence"][];
      /** Of a request or commitment: open, approved, fulfilled, refused, revoked or overdue. */
      state: string | null;
      due: string | null;
      details: {
        [key: string]: string;
      };
      reference: string | null;
      /** Of a pending fact, the ids of those that confirming it would replace. */
      contradicts: string[];
      /** How often the application has written to this attribute. See `expected_version`. */
      version: number;
      /** Whose fact it is. It differs from `subject` where a linked visitor said it. */
      customer: string;
    };
    CustomerReached: {
      subject: string;
      facts: components["schemas"]["FactReached"][];
      /** Of the reads that served one of the faulty facts before the correction, oldest first. */
      receipts: string[];
    };
    DataClass: {
      name: string;
      withheld: boolean;
      built_in: boolean;
      /** The tenant's own, as are the words and patterns. A built-in class has more. */
      attributes: string[];
      words: string[];
      patterns: string[];
    };
    DataClasses: {
      items: components["schemas"]["DataClass"][];
    };
    /** Erases documents, with every earlier version. */
    DeleteDocuments: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** One key, or several. */
      keys: string[];
      /** The session that they were put in, if any. */
      session?: string | null;
    };
    Deleted: {
      /** Those that there were. */
      keys: string[];
    };
    Differences: {
      base: number;
      generation: number;
      /** How many subjects' facts differ. */
      subjects: number;
      added: number;
      changed: number;
      removed: number;
      by_attribute: {
        [key: string]: number;
      };
      examples: components["schemas"]["FactDifference"][];
      queries_run: number;
      queries_differing: number;
      query_examples: components["schemas"]["QueryDifference"][];
    };
    Document: {
      key: string;
      value: unknown;
      subject: string;
      session: string | null;
      created_at: string;
      updated_at: string;
      /** How well it matches the query, if there was one and it does. */
      score: number | null;
    };
    /** A document to put. It is addressed by its subject, its session if it has one, and its key. */
    Draft: {
      key: string;
      /** Any JSON. */
      value: unknown;
      /** Masks secrets in its text. A field that is named as a secret is kept in any case. */
      mask?: boolean;
      session?: string | null;
      /** If not, a document that is there already stays. */
      replace?: boolean;
      /** If the document is otherwise, the call is refused, and stores nothing. */
      expect?: ("present" | "absent") | null;
      /** What a `query` is matched against. */
      search_text?: string | null;
    };
    /** Deletes a generation that is not live. Receipts do not need it. */
    Drop: {
      /** The generation's, as listed. */
      number: number;
    };
    /** Ends a session. Its entities and open tasks carry over, and a user's message reopens it. */
    EndSession: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** By default today's implicit one. */
      session?: string | null;
      /** When it happened. By default now. */
      at?: Time | null;
    };
    /** Has the LLM read now all of a subject that it has not, as if each session had ended. */
    Enrich: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
    };
    /** An account of the enricher's work. */
    Enrichment: {
      /** Those that were done. */
      jobs: number;
      failures: number;
      calls: number;
      prompt_tokens: number;
      completion_tokens: number;
      kept: number;
      /** Findings that failed a check, such as a quote that is not in its source. */
      dropped: number;
      last_problem: string | null;
      /** The last call met a fault of the endpoint. All work waits until that has passed. */
      paused: boolean;
    };
    Entity: {
      type: string;
      value: string;
      confidence: number;
      at: string;
      /** Another than the one read, if it was carried over. */
      session: string;
      /** The id of the message that last named it. */
      source: string;
    };
    /** Erases all that is held on a subject for good, by destroying its keys. */
    Erase: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /**
       * Whether to wait for the purge and its certificate.
       * @default false
       */
      wait?: boolean;
    };
    /** Erases one session for good, by destroying its keys. */
    EraseSession: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /**
       * Whether to wait for the purge and its certificate.
       * @default false
       */
      wait?: boolean;
      /**
       * Also erases the values that its facts had replaced, which would come back as pending.
       *
       *     By default it does so for a key that is bound to the subject.
       */
      earlier?: boolean | null;
      /** The session's id. */
      session: string;
    };
    Erasure: {
      id: string;
      /** @enum {string} */
      extent: "subject" | "sessions" | "items";
      /** @enum {string} */
      reason: "request" | "retention";
      /**
       * No read sees it from `hidden` on. At `done` it has been purged, and looked for again.
       * @enum {string}
       */
      state: "hidden" | "keys-destroyed" | "done";
      requested_at: string;
      requested_by: components["schemas"]["Actor"];
      messages: number;
      facts: number;
      keys: number;
      /** The jobs for the subject's visitors. `messages` and `facts` count what those take too. */
      linked: string[];
      /** The customer's job whose counts include this visitor's. */
      part_of: string | null;
      /** Signed, once it is done. It holds no personal data. */
      certificate: {
        [key: string]: unknown;
      } | null;
    };
    ErasureList: {
      items: components["schemas"]["Erasure"][];
      cursor: string | null;
    };
    /** A subject's business events, in the order in which they happened. */
    Events: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /** Only those of this type. */
      type?: string | null;
      /** Only those with this outcome. */
      outcome?: string | null;
      /** Only from then on. */
      since?: Time | null;
      /** Only up to then, and not including. */
      until?: Time | null;
    };
    Evidence: {
      /** Of a message, a business event, or the application's own assertion. */
      id: string;
      /** user, assistant, application, event, tool or llm. */
      source: string;
      at: string;
      session: string | null;
      start: number | null;
      end: number | null;
      /** The message's characters from `start` to `end`. */
      quote: string | null;
      rule: string;
      rule_version: string;
    };
    Example: {
      id: string;
      subject: string;
      attribute: string;
      /** It is a counter-example: the words state no such fact. */
      wrong: boolean;
      quotation: components["schemas"]["Quotation"];
      /**
       * One that is `new` comes into force at the next `apply`, and one that is `removed` leaves.
       * @enum {string}
       */
      status: "new" | "applied" | "removed";
      at: string;
      by: components["schemas"]["Actor"];
    };
    /** All that is held on a subject, readably, with a proof that can be checked offline. */
    Export: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
    };
    Exported: {
      bundle: {
        [key: string]: unknown;
      };
    };
    Fact: {
      id: string;
      subject: string;
      about: string;
      attribute: string;
      value: components["schemas"]["JsonValue"];
      kind: string;
      /** @enum {string} */
      status: "active" | "pending" | "superseded" | "retracted" | "expired";
      /** On whose word its value, or a task's state, stands. */
      source: string;
      /**
       * Whether a system verified it, someone confirmed it, it was stated, or it was inferred.
       *
       *     It is not `verified` while a detail or the due date rests on someone's word alone.
       * @enum {string}
       */
      basis: "verified" | "confirmed" | "stated" | "inferred";
      /** The source of each part: `value`, `state`, `due`, `reference` and `details.NAME`. */
      sources: {
        [key: string]: string;
      };
      /** When a system verified its value, or a task's state. */
      verified_at: string | null;
      claim: components["schemas"]["Counterclaim"] | null;
      confidence: number;
      importance: number;
      valid_from: string;
      valid_to: string | null;
      /** When it lapses, unless it is said again. */
      expires_at: string | null;
      recorded_at: string;
      evidence: components["schemas"]["Evidence"][];
      /** Of a request or commitment: open, approved, fulfilled, refused, revoked or overdue. */
      state: string | null;
      due: string | null;
      details: {
        [key: string]: string;
      };
      reference: string | null;
      /** Of a pending fact, the ids of those that confirming it would replace. */
      contradicts: string[];
      /** How often the application has written to this attribute. See `expected_version`. */
      version: number;
    };
    FactChanged: {
      before: components["schemas"]["Fact"];
      after: components["schemas"]["Fact"];
    };
    FactDifference: {
      /** @enum {string} */
      change: "added" | "changed" | "removed";
      tenant: string;
      subject: string;
      about: string;
      attribute: string;
      before: string | null;
      /** A value with its status. */
      after: string | null;
      /** The message that it was read from. */
      quote: string | null;
    };
    FactReached: {
      /**
       * retracted; kept, on other evidence; restored, as what had displaced it is gone; or changed
       *     in another way, such as a promise that is open again.
       * @enum {string}
       */
      effect: "retracted" | "kept" | "restored" | "changed";
      /** As it stood just after the correction. */
      fact: components["schemas"]["Fact"];
    };
    /**
     * The facts that hold, or with `history`, all that there have been.
     *
     *     `valid_at` asks what was true at a time, and `known_at` what had been recorded by then.
     */
    Facts: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /** Ask what was true then. */
      valid_at?: Time | null;
      /**
       * Also those that no longer hold.
       * @default false
       */
      history?: boolean;
      /** Those of this status, instead of the active ones. */
      status?: ("active" | "pending" | "superseded" | "retracted" | "expired") | null;
      /** Only those about this person or thing. */
      about?: string | null;
      /** Only those of this attribute. */
      attribute?: string | null;
      /** Only those of this kind. */
      kind?: ("identifier" | "profile" | "preference" | "constraint" | "state" | "request" | "commitment" | "authorisation" | "relation" | "lesson") | null;
    };
    Feedback: {
      id: string;
      receipt: string;
      subject: string;
      session: string | null;
      verdict: ("helpful" | "wrong" | "missed") | null;
      items: string[];
      comment: string | null;
      outcome: ("success" | "failure") | null;
      at: string;
      handled: boolean;
    };
    FeedbackCounts: {
      helpful: number;
      wrong: number;
      missed: number;
      successes: number;
      failures: number;
      empty_recalls: number;
    };
    FeedbackList: {
      items: components["schemas"]["Feedback"][];
    };
    /** The customers behind an order number, an e-mail address, a phone number or their own id. */
    FindCustomers: {
      /** Answer from what had been recorded by then. */
      known_at?: Time | null;
      /**
       * The most to give.
       * @default 100
       */
      limit?: number;
      /** Where the page starts, as the previous one gave it. */
      cursor?: string | null;
      /** However it is spelled: case, spaces, punctuation and a country code make no difference. */
      identifier: string;
    };
    /**
     * Erases one message, event or fact, and all that was derived from it.
     *
     *     No read sees it once this returns. With `wait`, it has also been purged and certified, and its
     *     own key has been destroyed.
     *
     *     `everywhere` also takes all else that holds its value, such as the agent's reply. `earlier` also
     *     takes the values that it had replaced. `preview_forget` lists what would go.
     */
    Forget: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /**
       * Whether to wait for the purge and its certificate.
       * @default false
       */
      wait?: boolean;
      /**
       * Also erases the values that its facts had replaced, which would come back as pending.
       *
       *     By default it does so for a key that is bound to the subject.
       */
      earlier?: boolean | null;
      /** A message's, an event's or a fact's. */
      id: string;
      /**
       * Also erases all else that holds the fact's value, or the values read from the message.
       * @default false
       */
      everywhere?: boolean;
    };
    ForgetPreview: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      /** All that would go, other than facts, oldest first. */
      places: components["schemas"]["Place"][];
      /** Those that would go, of any status. */
      facts: components["schemas"]["Fact"][];
    };
    GenerationInfo: {
      number: number;
      /** @enum {string} */
      status: "building" | "live" | "kept" | "dropped";
      started_at: string;
      /** How far into the log it has been flushed. */
      records: number;
      rules: {
        [key: string]: unknown;
      };
      embedder: string | null;
      /** It is a dry run's, and can never be live. */
      trial: boolean;
      /** The process that answers is building it in the background. */
      running: boolean;
      /** Why that process stopped doing so. */
      problem: string | null;
    };
    GenerationList: {
      items: components["schemas"]["GenerationInfo"][];
      /** In the log, which is how far a build has to come. */
      records: number;
      /** The generation that `generations.roll_back` would make live. */
      roll_back_to: number | null;
    };
    GenerationStatus: {
      number: number;
      status: string;
      started_at: string;
      /** How far into the log it has been flushed. */
      records: number;
      /** It is a dry run's. */
      trial: boolean;
    };
    /** Whether the tenant requires receipts. */
    GetAuditPolicy: Record<string, never>;
    /** The subjects that every search and context of the tenant sees. */
    GetDefaultIncludes: Record<string, never>;
    /** The documents that have these keys, of those that exist. */
    GetDocuments: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /** One key, or several. */
      keys: string[];
      /** The session that they were put in, if any. */
      session?: string | null;
    };
    /** Every erasure, hold, opt-out and change of access so far, signed. A restore needs it. */
    GetLedger: Record<string, never>;
    /** Where a fact came from, and what it replaced. */
    GetLineage: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** The fact's id. */
      id: string;
    };
    /** How much is held on a subject, its chief facts, and when they were learnt. */
    GetOverview: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /**
       * How many facts to give.
       * @default 50
       */
      limit?: number;
    };
    /** The tenant's retention and legal holds, or only the holds that cover one subject. */
    GetPolicy: {
      /** Only the holds that cover this user. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
    };
    /**
     * Logs that a recall helped, was wrong or missed something, or how its task ended.
     *
     *     A miss has the enricher, if there is one, read the subject's sessions again.
     */
    GiveFeedback: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Of the read that it is about. */
      receipt: string;
      /** How the read served. */
      verdict?: ("helpful" | "wrong" | "missed") | null;
      /**
       * The ids of what was wrong, or of what should have been recalled.
       * @default []
       */
      items?: string[];
      /** In your own words. */
      comment?: string | null;
      /** How the task ended. */
      outcome?: ("success" | "failure") | null;
    };
    /** Marks a piece of feedback as dealt with, or as open again. */
    HandleFeedback: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** The feedback's id. */
      id: string;
      /**
       * False opens it again.
       * @default true
       */
      handled?: boolean;
    };
    /**
     * Logs the transfer of a session to another bot or to a human, and gives them a brief.
     *
     *     The brief holds the goal, open promises and requests with who made them, what has been verified,
     *     and what was tried. `include` names policies to check it against, beside the default ones.
     */
    Handover: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** When it is handed over. By default the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /**
       * Other subjects to read too, such as `shared:policies`, `agent:billing` or `device:7`.
       * @default []
       */
      include?: string[];
      /** By default the latest. */
      session?: string | null;
      /**
       * The most tokens that the brief may hold.
       * @default 1000
       */
      budget?: number;
      /** What the budget counts: `o200k_base`, `cl100k_base` or `characters`. */
      tokenizer?: string | null;
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Who takes over: an agent, a person or a queue. */
      to: string;
      /** Why. */
      reason: string;
    };
    HandoverBrief: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      session: string;
      /** The session's latest. */
      handover: components["schemas"]["Transfer"] | null;
      text: string;
      tokens: number;
      /** Their sections: handover, goal, promises, requests, verified, unverified, tried, recent. */
      items: components["schemas"]["Item"][];
      omitted: components["schemas"]["Omission"][];
    };
    Health: {
      /** How many were looked at. */
      contexts: number;
      /** When the oldest of them was served. */
      since: string | null;
      /** Those that left something out for want of budget. */
      truncated: number;
      /** Those that said that nothing relevant is remembered. */
      empty: number;
      tokens_served: number;
      /** Had each been given its subject's whole history instead, at four bytes a token. */
      tokens_of_history: number;
    };
    /**
     * A subject's messages, oldest first.
     *
     *     With `limit`, pass the result's `cursor` to get the next page.
     */
    History: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /** Only this conversation. */
      session?: string | null;
      /** The size of a page. */
      limit?: number | null;
      /** Where the page starts, as the previous one gave it. */
      cursor?: string | null;
      /**
       * Pages from the latest message back.
       * @default false
       */
      newest_first?: boolean;
      /** The id of the message that the first page begins with. */
      start?: string | null;
      /** Only these messages. */
      ids?: string[] | null;
      /**
       * Also gives staff notes, with the role `note`. A key bound to a subject may not ask.
       * @default false
       */
      staff_notes?: boolean;
    };
    Hit: {
      id: string;
      /** @enum {string} */
      kind: "message" | "event" | "fact" | "summary" | "lesson" | "policy";
      text: string;
      at: string;
      subject: string;
      session: string | null;
      role: string | null;
      score: number;
      /** From 0 to 1, and comparable between queries: whether it is about the query at all. */
      relevance: number;
      /** The parts that add up to the score. */
      explanation: {
        [key: string]: number;
      };
      /** Of an agent's answer, the policies that bear on it and have changed since it was given. */
      predates: string[];
      /** What it says that no longer holds, as in "address since superseded". */
      outdated: string[];
    };
    Hold: {
      id: string;
      reason: string;
      placed_at: string;
      whole_tenant: boolean;
    };
    Holders: {
      subjects: string[];
    };
    Identity: {
      tenant: string;
      role: string;
      /** The API key's id, or the one that stands for a person's account. */
      key: string | null;
      /** The one subject that the key is bound to, if it is. */
      subject: string | null;
      /** What the key may do or see beyond its role. The operator needs none. */
      grants: string[];
      /** Who signed in through the company's provider. */
      person: string | null;
      /** When the key or the token stops working. */
      expires_at: string | null;
    };
    /** Appends messages of many subjects. Bad lines are named, and the good ones are kept. */
    Import: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Each a message, plus its `user` or `subject`. */
      lines: unknown[];
      /**
       * Also add what is dated, or was first added, before its subject was erased.
       * @default false
       */
      include_erased?: boolean;
    };
    Imported: {
      added: number;
      duplicates: number;
      rejected: components["schemas"]["Rejected"][];
      /** Lines left out, because their subjects have asked not to be remembered. */
      opted_out: number;
      /** Lines left out, because they are from before their subjects were erased. */
      erased: number;
    };
    Includes: {
      subjects: string[];
    };
    Intent: {
      name: string;
      /** The words that showed it. */
      phrase: string;
      confidence: number;
      at: string;
      source: string;
    };
    /** One thing that was served, in the words that it was served in. */
    Item: {
      id: string;
      kind: string;
      section: string | null;
      text: string;
      score: number | null;
      subject: string | null;
      /** The ids of the messages and other events that it was made from. */
      sources: string[];
      redacted: boolean;
    };
    JsonValue: unknown;
    Ledger: {
      ledger: {
        [key: string]: unknown;
      };
    };
    Lesson: {
      id: string;
      /** Whose case it came from. */
      subject: string;
      session: string | null;
      text: string;
      evidence: components["schemas"]["Evidence"][];
      author: components["schemas"]["Actor"];
      recorded_at: string;
      /** @enum {string} */
      status: "pending" | "approved" | "rejected";
      reviewer: components["schemas"]["Actor"] | null;
      reviewed_at: string | null;
      /** While it is approved, the id of its copy in each shared subject. */
      copies: {
        [key: string]: string;
      };
    };
    LessonList: {
      items: components["schemas"]["Lesson"][];
      /** Where the next page starts, if there is one. */
      cursor: string | null;
    };
    Lineage: {
      fact: components["schemas"]["Fact"];
      generation: number;
      steps: components["schemas"]["Step"][];
      replaced: components["schemas"]["Fact"][];
      replaced_by: components["schemas"]["Fact"][];
    };
    Link: {
      visitor: string;
      /** Whom the visitor is linked to. In a chain, that may be another visitor. */
      user: string;
      linked_at: string;
      by: components["schemas"]["Actor"];
      /** The visitor's sessions that are part of the customer's history. */
      sessions: string[];
    };
    /**
     * Joins an anonymous user's memory to a customer's, so that the customer has one history.
     *
     *     It takes the visitor's sessions so far, or only the one given, with whatever is written to them
     *     later. The visitor's id never reads the customer's memory.
     */
    LinkVisitor: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** The `user` id under which the anonymous conversation was written. */
      visitor: string;
      /** The customer. */
      user: string;
      /** Joins only this session of the visitor's, as on a device that several people use. */
      session?: string | null;
    };
    /** What auditors, admins and operators have done in this tenant, newest first. */
    ListActions: {
      /** Only what was done to this user's memory. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Only by this API key. */
      key?: string | null;
      /** Only by this signed-in person. */
      person?: string | null;
      /** Only from then on. */
      since?: Time | null;
      /** Only up to then, and not including. */
      until?: Time | null;
      /**
       * The most to give.
       * @default 100
       */
      limit?: number;
      /** Where the page starts, as the previous one gave it. */
      cursor?: string | null;
    };
    /** The difference between what was known at two moments. */
    ListChanges: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** The earlier moment. */
      since: Time;
      /** The later one. By default now. */
      until?: Time | null;
    };
    /** The built-in classes and the tenant's own, and whether each is withheld. */
    ListClasses: Record<string, never>;
    /** The tenant's bulk corrections, newest first. */
    ListCorrections: Record<string, never>;
    /** The tenant's users and devices, the most recently active first. */
    ListCustomers: {
      /** Answer from what had been recorded by then. */
      known_at?: Time | null;
      /**
       * The most to give.
       * @default 100
       */
      limit?: number;
      /** Where the page starts, as the previous one gave it. */
      cursor?: string | null;
      /** Only those whose id starts so. */
      prefix?: string | null;
      /** Only those who have been active since. */
      since?: Time | null;
      /** Only those whose name holds each of these words, whatever their case and accents. */
      named?: string | null;
      /**
       * Whether to give the `total`, which reads every customer that has a linked visitor.
       * @default false
       */
      count?: boolean;
    };
    /**
     * The documents whose keys start with any of the prefixes.
     *
     *     `where` filters by the values' fields, and `query` puts the best matches first.
     */
    ListDocuments: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /**
       * One prefix, or several.
       * @default [
       *       ""
       *     ]
       */
      prefixes?: string[];
      /** Only this session's. By default all of the subject's. */
      session?: string | null;
      /**
       * With `session`, also those that have none.
       * @default false
       */
      sessionless?: boolean;
      /**
       * Other subjects, whose documents follow. It cannot go with `query`.
       * @default []
       */
      include?: string[];
      /** Fields that the value must have, each a value, or $eq, $ne, $gt, $gte, $lt and $lte. */
      where?: {
        [key: string]: unknown;
      } | null;
      /** Puts the best matches first. */
      query?: string | null;
      /**
       * By key, or by when each was created.
       * @default key
       * @enum {string}
       */
      order?: "key" | "created";
      /**
       * Puts the last first.
       * @default false
       */
      reverse?: boolean;
      /**
       * How many to pass over.
       * @default 0
       */
      offset?: number;
      /** The most to give. */
      limit?: number | null;
      /**
       * If not, only the keys are served.
       * @default true
       */
      values?: boolean;
    };
    /** The tenant's erasures, newest first. */
    ListErasures: {
      /** Only this erasure. */
      id?: string | null;
      /** Only this user's. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /**
       * The most to give.
       * @default 100
       */
      limit?: number;
      /** Where the page starts, as the previous one gave it. */
      cursor?: string | null;
    };
    /** The feedback on a subject's recalls, oldest first. */
    ListFeedback: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
    };
    /** The generations that have not been dropped, oldest first. */
    ListGenerations: Record<string, never>;
    /** The tenant's subjects that hold a document under a prefix. It scans, so it is slow. */
    ListHolders: {
      /**
       * How the key starts.
       * @default
       */
      prefix?: string;
    };
    /** The tenant's keys, revoked and expired ones too, oldest first. */
    ListKeys: Record<string, never>;
    /** The tenant's lessons that wait for review, or those of another status. Oldest first. */
    ListLessons: {
      /**
       * Which to list.
       * @default pending
       * @enum {string}
       */
      status?: "pending" | "approved" | "rejected";
      /**
       * The most to give.
       * @default 50
       */
      limit?: number;
      /** Where the page starts, as the previous one gave it. */
      cursor?: string | null;
    };
    /** The visitors that are linked to a customer, directly or through one another. */
    ListLinks: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
    };
    /** The versions in force at `now`, or with `history` all. By default of `shared:policies`. */
    ListPolicies: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /** Only the versions of this one. */
      policy?: string | null;
      /**
       * Every version.
       * @default false
       */
      history?: boolean;
      /**
       * The most to give.
       * @default 1000
       */
      limit?: number;
      /** Where the page starts, as the previous one gave it. */
      cursor?: string | null;
    };
    /** The records that could not be folded, and have not been retried since. */
    ListQuarantine: {
      /**
       * The most to give.
       * @default 100
       */
      limit?: number;
    };
    /** The tenant's receipts, newest first. */
    ListReceipts: {
      /** Only reads of this user's memory. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Only those that held this message or fact of that subject, whoever was being read. */
      served?: string | null;
      /** Only reads in this session. */
      session?: string | null;
      /** Its name, or its name and version with a space between. */
      agent?: string | null;
      /** Only by this API key. */
      key?: string | null;
      /** Only by this signed-in person. */
      person?: string | null;
      /** Such as `context` or `search`. */
      call?: string | null;
      /** Only those that this generation answered. */
      generation?: number | null;
      /** Only from then on. */
      since?: Time | null;
      /** Only up to then, and not including. */
      until?: Time | null;
      /**
       * The most to give.
       * @default 100
       */
      limit?: number;
      /** Where the page starts, as the previous one gave it. */
      cursor?: string | null;
    };
    /** A subject's sessions, the latest first, each with its summary. */
    ListSessions: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /** The most to give. */
      limit?: number | null;
      /** Only those on this channel. */
      channel?: string | null;
      /** Only those of this ticket. */
      case?: string | null;
    };
    /** The tenants that were created, oldest first. */
    ListTenants: Record<string, never>;
    Listing_BusinessEvent_: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      items: components["schemas"]["BusinessEvent"][];
      /** Where the next page starts, if there is one. */
      cursor: string | null;
    };
    Listing_Change_: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      items: components["schemas"]["afterlog__api__sessions__Change"][];
      /** Where the next page starts, if there is one. */
      cursor: string | null;
    };
    Listing_Document_: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      items: components["schemas"]["Document"][];
      /** Where the next page starts, if there is one. */
      cursor: string | null;
    };
    Listing_Fact_: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      items: components["schemas"]["Fact"][];
      /** Where the next page starts, if there is one. */
      cursor: string | null;
    };
    Listing_Hit_: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      items: components["schemas"]["Hit"][];
      /** Where the next page starts, if there is one. */
      cursor: string | null;
    };
    Listing_Link_: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      items: components["schemas"]["Link"][];
      /** Where the next page starts, if there is one. */
      cursor: string | null;
    };
    Listing_Message_: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      items: components["schemas"]["Message"][];
      /** Where the next page starts, if there is one. */
      cursor: string | null;
    };
    Listing_PolicyVersion_: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      items: components["schemas"]["PolicyVersion"][];
      /** Where the next page starts, if there is one. */
      cursor: string | null;
    };
    Listing_RelatedFact_: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      items: components["schemas"]["RelatedFact"][];
      /** Where the next page starts, if there is one. */
      cursor: string | null;
    };
    Listing_SessionInfo_: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      items: components["schemas"]["SessionInfo"][];
      /** Where the next page starts, if there is one. */
      cursor: string | null;
    };
    /** Where a customer's memory holds what was looked for. */
    Match: {
      /** @enum {string} */
      kind: "id" | "fact" | "event";
      /** The customer, or a visitor that is linked to them. */
      subject: string;
      /** The fact's or the event's. */
      id: string | null;
      attribute: string | null;
      value: string;
      /** The fact's. An address that has been replaced still finds its customer. */
      status: ("active" | "pending" | "superseded" | "retracted" | "expired") | null;
    };
    Message: {
      id: string;
      role: string;
      content: unknown;
      at: string;
      session: string;
      subject: string;
      recorded_at: string;
      /** The whole message as given, apart from masked secrets. */
      message: {
        [key: string]: unknown;
      };
    };
    NewApiKey: {
      /** Names the key in logs and receipts. It is no secret. */
      id: string;
      tenant: string;
      /** @enum {string} */
      role: "agent" | "auditor" | "admin";
      /** Of the one subject that it is bound to, if it is. */
      subject_hash: string | null;
      label: string | null;
      /** What it may do or see beyond its role. */
      grants: string[];
      created_at: string;
      revoked_at: string | null;
      /** When it stops working by itself, if it does. */
      expires_at: string | null;
      /** What to give as `api_key`. It cannot be listed later. */
      secret: string;
    };
    Noted: {
      /** For `update_task` the task's id, and otherwise the event's. */
      id: string;
      session: string;
    };
    /** Something that was considered, and why it was left out. */
    Omission: {
      id: string;
      kind: string;
      reason: string;
      tokens: number | null;
      score: number | null;
    };
    /** Gives a session its channel and its case, before its first message or at any time after. */
    OpenSession: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** By default today's implicit one. */
      session?: string | null;
      /** When it happened. By default now. */
      at?: Time | null;
      /** Such as `chat`, `email` or `phone`. It decides when the session is idle. */
      channel?: string | null;
      /** The ticket that it belongs to. Several sessions may share one. */
      case?: string | null;
    };
    /** Starts remembering a subject again, after an opt-out. */
    OptIn: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
    };
    /** Stops remembering a subject. What is held already stays until it is erased. */
    OptOut: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
    };
    OptedOut: {
      opted_out: boolean;
    };
    Overview: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      messages: number;
      sessions: number;
      first_at: string | null;
      /** When the first and the last message were said. */
      last_at: string | null;
      /** Those that wait to be confirmed, and then the active ones, the most important first. */
      facts: components["schemas"]["Fact"][];
      /** How many there are, beyond `limit` too. */
      fact_count: number;
      /** When messages or facts were recorded, oldest first, to give as `known_at`. At most 500. */
      moments: string[];
      opted_out: boolean;
    };
    Page_CustomerEvent_: {
      items: components["schemas"]["CustomerEvent"][];
      /** Where the next page starts. There is more to ask for as long as there is a cursor. */
      cursor: string | null;
      /** How many there are on all pages, if `tenant.customers` was asked to `count`. */
      total: number | null;
      generation: number;
      warnings: string[];
    };
    Page_CustomerFact_: {
      items: components["schemas"]["CustomerFact"][];
      /** Where the next page starts. There is more to ask for as long as there is a cursor. */
      cursor: string | null;
      /** How many there are on all pages, if `tenant.customers` was asked to `count`. */
      total: number | null;
      generation: number;
      warnings: string[];
    };
    Page_Customer_: {
      items: components["schemas"]["Customer"][];
      /** Where the next page starts. There is more to ask for as long as there is a cursor. */
      cursor: string | null;
      /** How many there are on all pages, if `tenant.customers` was asked to `count`. */
      total: number | null;
      generation: number;
      warnings: string[];
    };
    Page_Feedback_: {
      items: components["schemas"]["Feedback"][];
      /** Where the next page starts. There is more to ask for as long as there is a cursor. */
      cursor: string | null;
      /** How many there are on all pages, if `tenant.customers` was asked to `count`. */
      total: number | null;
      generation: number;
      warnings: string[];
    };
    Place: {
      id: string;
      /** message, event, summary, staff-note, state-set, task-updated, document, and so on. */
      kind: string;
      role: string | null;
      session: string | null;
      at: string;
      /** Its first 2,000 characters. */
      text: string;
    };
    /** Blocks erasure and retention for a subject, or with none, for the whole tenant. */
    PlaceHold: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Such as a case number. It is never erased, so keep personal data out of it. */
      reason: string;
      /** Whose memory it keeps. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
    };
    Policy: {
      retention_days: number | null;
      holds: components["schemas"]["Hold"][];
      /** After a restore, until a ledger has been applied or waived. */
      retention_paused: boolean;
    };
    PolicyVersion: {
      id: string;
      subject: string;
      name: string;
      version: number;
      /** @enum {string} */
      kind: "policy" | "playbook";
      title: string;
      text: string;
      steps: string[];
      triggers: components["schemas"]["Triggers"];
      priority: number;
      /** @enum {string} */
      status: "scheduled" | "in force" | "superseded" | "expired" | "withdrawn";
      effective_from: string;
      /** When it expires, is withdrawn or gives way to another version, if that is known. */
      effective_to: string | null;
      recorded_at: string;
      author: components["schemas"]["Actor"];
    };
    /** What `forget` would erase, given the same arguments. It erases nothing. */
    PreviewForget: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /**
       * Also erases the values that its facts had replaced, which would come back as pending.
       *
       *     By default it does so for a key that is bound to the subject.
       */
      earlier?: boolean | null;
      /** A message's, an event's or a fact's. */
      id: string;
      /**
       * Also erases all else that holds the fact's value, or the values read from the message.
       * @default false
       */
      everywhere?: boolean;
    };
    /** What `teaching.apply` would change. A page reads a few hundred messages, and logs nothing. */
    PreviewTeaching: {
      /** Where the page starts, as the previous one gave it. */
      cursor?: string | null;
    };
    /** Catches a generation up with the log, and makes it live. The old one is kept. */
    Promote: {
      /** The generation's, as listed. */
      number: number;
    };
    PublishedPolicy: {
      id: string;
      subject: string;
      name: string;
      version: number;
      /** @enum {string} */
      kind: "policy" | "playbook";
      title: string;
      text: string;
      steps: string[];
      triggers: components["schemas"]["Triggers"];
      priority: number;
      /** @enum {string} */
      status: "scheduled" | "in force" | "superseded" | "expired" | "withdrawn";
      effective_from: string;
      /** When it expires, is withdrawn or gives way to another version, if that is known. */
      effective_to: string | null;
      recorded_at: string;
      author: components["schemas"]["Actor"];
      /** Such as that no default include brings it to agents. */
      warnings: string[];
    };
    Pulse: {
      at: string;
      /** In the whole store's log, so only the operator is told. */
      records: number | null;
      /** For each projection, the records that it has yet to take in: for a key, its tenant's. */
      lag: {
        [key: string]: number;
      };
      /** The length of each interval. */
      seconds: number;
      /** Of the process that answers: its last five minutes' whole intervals, oldest first. */
      beats: components["schemas"]["Beat"][];
    };
    /** Stores documents, in the order given. */
    PutDocuments: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Each with its key and value. */
      documents: components["schemas"]["Draft"][];
    };
    /**
     * Publishes the next version of a policy or, with steps, of a playbook.
     *
     *     A version stands alone: it takes nothing over from the one before. Putting the latest version
     *     again changes nothing.
     */
    PutPolicy: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Its name, which all of its versions share. */
      policy: string;
      /**
       * Where it is kept.
       * @default shared:policies
       */
      subject?: string;
      /** By default now. */
      effective_from?: Time | null;
      /** What it says. */
      text?: string | null;
      /**
       * A playbook's steps, in order.
       * @default []
       */
      steps?: string[];
      /** By default its name. */
      title?: string | null;
      /**
       * Intents that bring it into a context, such as `refund`.
       * @default []
       */
      intents?: string[];
      /**
       * A type such as `order_id`, a value, or `type:value` such as `membership:gold`.
       * @default []
       */
      entities?: string[];
      /**
       * Words or phrases, in any inflection.
       * @default []
       */
      words?: string[];
      /**
       * With `all`, an intent, an entity and a word must each be met, as far as any are given.
       * @default any
       * @enum {string}
       */
      match?: "any" | "all";
      /**
       * It is in every context.
       * @default false
       */
      always?: boolean;
      /**
       * The higher goes first, when not all that are relevant fit.
       * @default 0
       */
      priority?: number;
      /** When it expires. */
      effective_to?: Time | null;
      /** Write only if this is still the latest version. A new policy is at 0. */
      expected_version?: number | null;
    };
    Quarantine: {
      items: components["schemas"]["QuarantinedRecord"][];
      total: number;
    };
    QuarantinedRecord: {
      position: string;
      /** None if the record is not this store's, in which case it cannot be retried. */
      subject_hash: string | null;
      reason: string;
    };
    QueryDifference: {
      receipt: string;
      subject: string;
      query: string | null;
      removed: string[];
      /** Lines of the context. */
      added: string[];
    };
    Quotation: {
      /** The message's id. */
      message: string;
      /** Where the words stand in the message's text, in characters. */
      start: number;
      words: string;
      before: string;
      /** The rest of their sentence. */
      after: string;
    };
    /** What someone who takes a session over needs to know, within a budget. */
    ReadBrief: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /**
       * Other subjects to read too, such as `shared:policies`, `agent:billing` or `device:7`.
       * @default []
       */
      include?: string[];
      /** By default the latest. */
      session?: string | null;
      /**
       * The most tokens that the brief may hold.
       * @default 1000
       */
      budget?: number;
      /** What the budget counts: `o200k_base`, `cl100k_base` or `characters`. */
      tokenizer?: string | null;
    };
    /** How the tenant's facts, or one subject's, have changed since a cursor. */
    ReadChanges: {
      /** By default the very beginning. "now" leaves out all that has happened so far. */
      cursor?: string | null;
      /** Only this user's. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /**
       * How many seconds to wait, if there is no change yet.
       * @default 0
       */
      wait?: number;
    };
    /** A session's last turns, entities, intent, state and tasks. */
    ReadWorkingMemory: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /** By default today's implicit one. */
      session?: string | null;
    };
    Reapplied: {
      erasures: number;
      /** To holds, retention, opt-outs, tenants, keys and what keys may see. */
      changes: number;
      retention_paused: boolean;
    };
    /** Brings a restored store up to date with a ledger from a later copy of it. */
    Reapply: {
      /** As `privacy.ledger` gave it. */
      ledger: {
        [key: string]: unknown;
      };
    };
    /**
     * Folds the whole log into new projections, switches to them, and drops the old ones.
     *
     *     Traffic goes on meanwhile.
     */
    Rebuild: Record<string, never>;
    Rebuilt: {
      generation: number;
      records: number;
      seconds: number;
    };
    ReceiptList: {
      items: components["schemas"]["ReceiptSummary"][];
      cursor: string | null;
    };
    ReceiptSummary: {
      receipt: string;
      call: string;
      subject: string;
      session: string;
      served_to: components["schemas"]["Actor"];
      served_at: string;
      generation: number;
      /** The ids of the messages and facts in it, and of their evidence. */
      served: string[];
      /** The ids of the messages that named this receipt as what their author was given. */
      replies: string[];
    };
    /** Logs something that happened in the business, such as a refund approved. */
    Record: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Such as `refund_approved`. */
      type: string;
      /**
       * What it concerns, by name, such as the `refund` "R17" and its `amount`.
       * @default {}
       */
      entities?: {
        [key: string]: components["schemas"]["JsonValue"];
      };
      /** Such as `approved`. */
      outcome?: string | null;
      /** When it happened. */
      at?: Time | null;
      /** Where it belongs. */
      session?: string | null;
      /** Unique among the subject's messages and events. The first write wins. */
      id?: string;
    };
    Recorded: {
      id: string;
      /** The id had been written before, so nothing has changed. */
      duplicate: boolean;
      readable: boolean;
    };
    /** Keeps a lesson to its own customer, and erases any copy that was shared. */
    RejectLesson: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** The lesson's id, as listed. */
      id: string;
      /** Act only if its review still stands so, as another reviewer may have been quicker. */
      expected_status?: ("pending" | "approved" | "rejected") | null;
    };
    Rejected: {
      index: number;
      reason: string;
    };
    /** The facts around a person or thing, or those at the end of a path of attributes. */
    Related: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /**
       * A person or thing, by name or role.
       * @default user
       */
      about?: string;
      /**
       * The attributes to follow, one for each hop.
       * @default []
       */
      path?: string[];
      /**
       * How far to look, if no path is given.
       * @default 3
       */
      hops?: number;
    };
    RelatedFact: {
      id: string;
      subject: string;
      about: string;
      attribute: string;
      value: components["schemas"]["JsonValue"];
      kind: string;
      /** @enum {string} */
      status: "active" | "pending" | "superseded" | "retracted" | "expired";
      /** On whose word its value, or a task's state, stands. */
      source: string;
      /**
       * Whether a system verified it, someone confirmed it, it was stated, or it was inferred.
       *
       *     It is not `verified` while a detail or the due date rests on someone's word alone.
       * @enum {string}
       */
      basis: "verified" | "confirmed" | "stated" | "inferred";
      /** The source of each part: `value`, `state`, `due`, `reference` and `details.NAME`. */
      sources: {
        [key: string]: string;
      };
      /** When a system verified its value, or a task's state. */
      verified_at: string | null;
      claim: components["schemas"]["Counterclaim"] | null;
      confidence: number;
      importance: number;
      valid_from: string;
      valid_to: string | null;
      /** When it lapses, unless it is said again. */
      expires_at: string | null;
      recorded_at: string;
      evidence: components["schemas"]["Evidence"][];
      /** Of a request or commitment: open, approved, fulfilled, refused, revoked or overdue. */
      state: string | null;
      due: string | null;
      details: {
        [key: string]: string;
      };
      reference: string | null;
      /** Of a pending fact, the ids of those that confirming it would replace. */
      contradicts: string[];
      /** How often the application has written to this attribute. See `expected_version`. */
      version: number;
      /** The ids of the facts that led to it, in order. */
      via: string[];
    };
    /** Lets every key see a class again. */
    ReleaseClass: {
      /** The class's name. */
      data_class: string;
    };
    /** Lifts a legal hold. */
    ReleaseHold: {
      /** The hold's id. */
      id: string;
    };
    /**
     * States a fact. It replaces the attribute's other values, unless that holds `many`.
     *
     *     If a model states it, give the `source` "assistant", so that it does not count as verified. For
     *     the customer's own correction give "user", which is a bound key's default.
     */
    Remember: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Write only if the attribute is still at this version. A new attribute is at 0. */
      expected_version?: number | null;
      /** Such as `plan` or `email`. */
      attribute: string;
      /** What the attribute is. */
      value: components["schemas"]["JsonValue"];
      /** Whom or what it is about. By default "user", the subject itself. */
      about?: string | null;
      /**
       * By default `application`, or `user` for a key that is bound to the subject.
       *
       *     `user` is the customer's own correction, and `assistant` a model's word. Neither is verified.
       */
      source?: ("application" | "assistant" | "user") | null;
      /** It decides how long the fact holds, and what may replace it. */
      kind?: ("identifier" | "profile" | "preference" | "constraint" | "state" | "request" | "commitment" | "authorisation" | "relation" | "lesson") | null;
      /** Whether it joins the attribute's other values, rather than replacing them. */
      many?: boolean | null;
      /** Where it was said. */
      session?: string | null;
      /** When it was said. */
      at?: Time | null;
      /** When it starts to hold. */
      valid_from?: Time | null;
      /** When it ends. */
      valid_to?: Time | null;
      /** How long it holds after its latest evidence, such as "30d" or "never". */
      ttl?: string | null;
      /**
       * From 0 to 1.
       * @default 1
       */
      confidence?: number;
      /** From 1 to 10. */
      importance?: number | null;
      /** Of a request or commitment. */
      state?: ("open" | "approved" | "fulfilled" | "refused" | "revoked") | null;
      /** When a request or commitment is due. */
      due?: Time | null;
      /**
       * Such as its `amount`.
       * @default {}
       */
      details?: {
        [key: string]: string;
      };
      /** Where its system of record keeps it, such as a ticket's address. */
      reference?: string | null;
      /**
       * The id of a fact that has a relative's name or a thing's id wrong.
       *
       *     It is retracted, and what was said of that person or thing passes to this value.
       */
      renames?: string | null;
    };
    /** Takes an example out of the draft. If it is in force, it stays so until `teaching.apply`. */
    RemoveExample: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** The example's id. */
      id: string;
    };
    /**
     * Exactly what a read handed to an agent, apart from what has been erased since.
     *
     *     Give its receipt, or as `message` the id of a reply that names one, with its user.
     */
    Replay: {
      /** As an earlier read gave it. */
      receipt?: string | null;
      /** Instead of a receipt: the id of a reply, with the user or subject that it was to. */
      message?: string | null;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
    };
    Replayed: {
      receipt: string;
      call: string;
      subject: string;
      session: string | null;
      query: string | null;
      served_to: components["schemas"]["Actor"];
      served_at: string;
      now: string;
      known_at: string | null;
      generation: number;
      head: string;
      stale: boolean;
      text: string;
      /** For a context. */
      messages: {
        [key: string]: unknown;
      }[];
      items: components["schemas"]["Item"][];
      /** For a context, the first 100 things that were considered and left out. */
      omitted: components["schemas"]["Omission"][];
      /** For a context, by section. */
      tokens: {
        [key: string]: number;
      };
      /** Those that were not left at their defaults, such as `budget`. Empty once erased. */
      arguments: {
        [key: string]: unknown;
      };
      /** The sensitive classes that were withheld from the read, or are from this replay. */
      withheld: string[];
      /**
       * Whether the text is proven to be what was served.
       *
       *     It is, unless a part has been erased, or is withheld from the key that replays it.
       */
      exact: boolean;
    };
    /** The customers, facts and receipts that a correction reached. */
    ReportCorrection: {
      /** The correction's id, as listed. */
      id: string;
      /**
       * How many customers to report.
       * @default 100
       */
      limit?: number;
      /** Where the page starts, as the previous one gave it. */
      cursor?: string | null;
    };
    /**
     * Builds a new generation beside the live one, reports the differences, and switches.
     *
     *     A dry run, which `sample` implies, only reports. Run it again to resume it.
     */
    Reprocess: {
      /** A table as in the settings file, TOML text, or a file. By default those in the settings. */
      rules?: {
        [key: string]: unknown;
      } | string | null;
      /** A model that every process is to use from the switch on. */
      embedder?: string | null;
      /** That model's endpoint, if it has one. */
      embedder_url?: string | null;
      /**
       * Keeps the live generation's own rules, as does `embedder` if the settings have none.
       * @default false
       */
      keep_rules?: boolean;
      /**
       * Only reports the differences.
       * @default false
       */
      dry_run?: boolean;
      /** Makes it a dry run on this many subjects. */
      sample?: number | null;
      /**
       * Whether to make the result live.
       * @default true
       */
      promote?: boolean;
      /** Fills only these, so that several processes can share the work. It does not promote. */
      partitions?: number[] | null;
    };
    Reprocessed: {
      generation: number;
      /**
       * `building` when it waits to be promoted, and `dropped` after a dry run.
       * @enum {string}
       */
      status: "live" | "building" | "dropped";
      records: number;
      seconds: number;
      /** None when only some partitions were filled. */
      differences: components["schemas"]["Differences"] | null;
      /** Such as that the live generation's own rules were left out. */
      warnings: string[];
    };
    /** Has each read by an agent key or a bound key leave a receipt, even with `record=False`. */
    RequireReceipts: {
      /**
       * Whether to require them. If not, such a key may skip them again.
       * @default true
       */
      required?: boolean;
    };
    /** Puts a checkpoint back, in the session that saved it unless another is given. */
    Resume: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** By default today's implicit one. */
      session?: string | null;
      /** When it happened. By default now. */
      at?: Time | null;
      /** The checkpoint's name. */
      checkpoint: string;
    };
    /** Waives the ledger that a restored store is waiting for, so that retention runs again. */
    ResumeRetention: Record<string, never>;
    Resumed: {
      was_paused: boolean;
    };
    RetentionApplied: {
      sessions: number;
      subjects: number;
      /** Sessions that are past their age, and that a legal hold keeps. */
      held: number;
      /** Where to go on, if `limit` ended the call. */
      cursor: string | null;
      /** Roughly what share of the tenant's subjects lies before the cursor. */
      progress: number;
    };
    /** Says that a fact was wrong. A value that it had replaced holds again. */
    Retract: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Write only if the attribute is still at this version. A new attribute is at 0. */
      expected_version?: number | null;
      /** The fact's id. */
      id: string;
      /**
       * Takes back only the latest `confirm`, `retract` or `remember` of it, and not the fact.
       * @default false
       */
      undo?: boolean;
    };
    /**
     * Retracts all that an agent version or a rule wrote within a time range.
     *
     *     It reports the first `limit` customers that it reached, and `corrections.report` gives the rest.
     *     If it is cut short, the same call again finishes it.
     */
    RetractInBulk: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** All that this agent wrote. */
      agent?: string | null;
      /** The agent's. Without it, all its versions. */
      version?: string | null;
      /** As a fact's evidence names it. `identifier` stands for every `identifier.…` too. */
      rule?: string | null;
      /** The rule's. Without it, all its versions. */
      rule_version?: string | null;
      /**
       * Only what came from these. Leave out `user` to keep what customers said to the agent.
       * @default []
       */
      sources?: ("user" | "assistant" | "application" | "event" | "tool" | "llm")[];
      /** Only from then on. */
      since?: Time | null;
      /** Up to, and not including. What is written after the correction starts is never taken. */
      until?: Time | null;
      /**
       * Whether the range is of when the log took a write, or of its own `at`.
       * @default recorded_at
       * @enum {string}
       */
      by?: "recorded_at" | "at";
      /** It is kept for ever, so put no customer's name in it. */
      reason?: string | null;
      /**
       * Report what it would do, and change nothing.
       * @default false
       */
      dry_run?: boolean;
      /**
       * How many customers to report. It does not limit the correction.
       * @default 100
       */
      limit?: number;
      /** For a dry run's next page. */
      cursor?: string | null;
    };
    Retried: {
      retried: number;
      /** Of those retried. They are in the quarantine again, at new positions. */
      failed_again: number;
      /** Records that are not this store's, and so were left alone. */
      foreign: number;
    };
    /** Appends quarantined records to the log again, byte for byte, and waits for their fold. */
    RetryQuarantined: {
      /** As listed. By default all that can be retried. */
      position?: string | null;
    };
    /** Stops a key from working, for good. */
    RevokeKey: {
      /** The key's id, as listed. */
      id: string;
    };
    /** Revokes every key of a tenant, and refuses it new ones. Its memory stays. */
    RevokeTenant: {
      /** The tenant's id. */
      id: string;
    };
    /** Promotes the generation that was live before this one. A second goes further back. */
    RollBack: {
      /** Roll back only if it leads to this generation. Then a retry changes nothing. */
      to?: number | null;
    };
    /** Puts the version before this one in force. Its examples stay, as a draft. */
    RollBackTeaching: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Roll back only if it leads to this version. Then a repeat changes nothing. */
      to?: number | null;
    };
    /** Wraps every data key under a new master key. The log is not rewritten. */
    RotateMasterKey: Record<string, never>;
    Rotated: {
      fingerprint: string;
      keys: number;
      /** If not, take it out of the setting or the key file by hand, once no store needs it. */
      old_key_removed: boolean;
    };
    /** Names the session's present state, entities, intent and task, to resume from. */
    SaveCheckpoint: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** By default today's implicit one. */
      session?: string | null;
      /** When it happened. By default now. */
      at?: Time | null;
      /** The checkpoint's name. */
      checkpoint: string;
    };
    /**
     * The messages and current facts that best match a query, best first.
     *
     *     `kinds`, `role`, `session`, `since`, `until` and `metadata` are filters. `include` names other
     *     subjects to search too.
     */
    Search: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /**
       * Other subjects to read too, such as `shared:policies`, `agent:billing` or `device:7`.
       * @default []
       */
      include?: string[];
      /** Words, a question or an identifier. */
      query: string;
      /**
       * The most to give.
       * @default 10
       */
      limit?: number;
      /** Only these kinds. */
      kinds?: ("message" | "event" | "fact" | "summary" | "lesson" | "policy")[] | null;
      /** Only what was said in these roles. */
      role?: ("user" | "assistant" | "system" | "developer" | "tool" | "function" | "application")[] | null;
      /** Only what comes from these sessions. */
      session?: string[] | null;
      /** Only from then on. */
      since?: Time | null;
      /** Only what happened before this. */
      until?: Time | null;
      /** Conditions on a message's metadata, as in {"priority": {"gte": 2}}. */
      metadata?: {
        [key: string]: components["schemas"]["JsonValue"];
      } | null;
      /** The session that asks. It anchors "last time" and "it", and filters nothing. */
      current_session?: string | null;
      /** How much age counts. */
      recency?: ("ties" | "decay" | "steps") | null;
      /**
       * Leaves out weaker hits. From 0 to 1.
       * @default 0
       */
      min_relevance?: number;
    };
    /** Whose writes a correction is on, and from when. All that is given must hold. */
    Selection: {
      agent?: string | null;
      version?: string | null;
      rule?: string | null;
      rule_version?: string | null;
      sources?: ("user" | "assistant" | "application" | "event" | "tool" | "llm")[];
      since?: string | null;
      until?: string | null;
      /** @enum {string} */
      by?: "recorded_at" | "at";
    };
    SessionInfo: {
      id: string;
      channel: string | null;
      case: string | null;
      /** @enum {string} */
      status: "active" | "idle" | "ended";
      started_at: string;
      last_at: string;
      turns: number;
      summary: string;
      /** The ids that its summaries have in a context: the built-in one, and any by an LLM. */
      summary_ids: string[];
      handovers: components["schemas"]["Transfer"][];
    };
    /** Replaces the subjects that every search and context of the tenant sees. */
    SetDefaultIncludes: {
      /** Each a `shared:` or an `agent:` subject, as in `shared:policies`. */
      subjects: string[];
    };
    /** Has sessions erased once their last activity is this old. None keeps them for ever. */
    SetRetention: {
      /** The age at which a session is erased. */
      days: number | null;
    };
    /** Sets state variables of a session. A null removes one. */
    SetState: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** By default today's implicit one. */
      session?: string | null;
      /** When it happened. By default now. */
      at?: Time | null;
      /** By name, as in {"verified": true}. */
      values: {
        [key: string]: components["schemas"]["JsonValue"];
      };
      /**
       * Whether they last only until the agent has replied.
       * @default false
       */
      for_run?: boolean;
    };
    /** Copies a fact, such as a lesson, to shared memory. Erasing its evidence erases the copy. */
    Share: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** The fact's id. */
      id: string;
      /** The subject that gets the copy, as in `shared:lessons`. */
      to: string;
      /** The copy's words, if not the fact's own, such as without the customer's name. */
      text?: string | null;
    };
    Shared: {
      id: string;
      subject: string;
    };
    /** The tenant's examples, the version in force, and how far the past has been read under it. */
    ShowTeaching: Record<string, never>;
    /** Signs the log as it stands. Keep the result elsewhere, and `verify` against it later. */
    SignHead: Record<string, never>;
    SignedHead: {
      head: {
        [key: string]: unknown;
      };
    };
    /** Starts or resumes a build, and answers at once. It does not promote. */
    StartGeneration: {
      /** A table as in the settings file, TOML text, or a file. By default those in the settings. */
      rules?: {
        [key: string]: unknown;
      } | string | null;
      /** A model that every process is to use from the switch on. */
      embedder?: string | null;
      /** That model's endpoint, if it has one. */
      embedder_url?: string | null;
      /**
       * Keeps the live generation's own rules, as does `embedder` if the settings have none.
       * @default false
       */
      keep_rules?: boolean;
    };
    /**
     * What the store holds, and how far its projections have come. It waits for nothing.
     *
     *     A tenant's key is told only of that tenant's records.
     */
    Status: Record<string, never>;
    /** One thing that was said of a fact. */
    Step: {
      /** asserted, ended, retracted or confirmed. */
      act: string;
      evidence: string;
      quote: string | null;
      source: string;
      actor: components["schemas"]["Actor"];
      rule: string | null;
      /** Of the rules, or the model and prompt. */
      rule_version: string | null;
      at: string;
      recorded_at: string;
    };
    StoreStatus: {
      mode: string;
      /** Empty unless the operator asks. */
      location: string;
      tenant: string;
      /** In the log, receipts included. */
      records: number;
      subjects: number;
      messages: number;
      statements: number;
      quarantined: number;
      embedder: string | null;
      /** For each projection, the records that it has yet to take in. */
      lag: {
        [key: string]: number;
      };
      generation: number;
      generations: components["schemas"]["GenerationStatus"][];
      feedback: components["schemas"]["FeedbackCounts"];
      enrichment: components["schemas"]["Enrichment"];
      erasures_unfinished: number;
      warnings: string[];
    };
    Stored: {
      keys: string[];
    };
    /** Returns once every projection has caught up with what the log holds now. */
    Sync: {
      /** Gives up after this many seconds. */
      timeout?: number | null;
    };
    Synced: Record<string, never>;
    /** Throughput, latency and lag. It is cheap enough to ask every few seconds. */
    TakePulse: Record<string, never>;
    Task: {
      id: string;
      /** @enum {string} */
      status: "open" | "done" | "abandoned";
      goal: string | null;
      done: string[];
      /** How many older steps are done too, and were left out to keep the task short. */
      done_earlier: number;
      pending: string[];
      constraints: string[];
      /** The one that last updated it. */
      session: string;
      updated_at: string;
    };
    TaughtChange: {
      /** @enum {string} */
      change: "added" | "changed" | "removed";
      subject: string;
      about: string;
      attribute: string;
      before: string | null;
      /** The value. */
      after: string | null;
      status_before: string | null;
      status_after: string | null;
      /** None for a fact that was not read from a message, and that another replaces. */
      quotation: components["schemas"]["Quotation"] | null;
    };
    Teaching: {
      /** The newest first. */
      examples: components["schemas"]["Example"][];
      /** How many more there are, which hold data that this key may not see. */
      withheld: number;
      /** Stands for the examples as they are now, if they are not the ones in force. */
      draft: string | null;
      /** Of the examples in force. It is 0 while nothing is taught. */
      version: number;
      roll_back_to: number | null;
      changed_at: string | null;
      /** Of the latest `apply` or `roll_back`. */
      changed_by: components["schemas"]["Actor"] | null;
      /** The share of the tenant's customers whose past has been read under this version. */
      progress: number;
      /** Those that are known: built in, in the rules, or taught. */
      attributes: string[];
    };
    TeachingPreview: {
      changes: components["schemas"]["TaughtChange"][];
      /** How many more there are, which hold data that this key may not see. */
      withheld: number;
      draft: string | null;
      /** The share of the tenant's customers that this page and those before it have read. */
      progress: number;
      /** Where the next page starts. There is more to ask for as long as there is a cursor. */
      cursor: string | null;
      warnings: string[];
    };
    Tenant: {
      id: string;
      created_at: string;
      revoked_at: string | null;
    };
    /** The business events of all the tenant's subjects, the latest first. */
    TenantEvents: {
      /** Answer from what had been recorded by then. */
      known_at?: Time | null;
      /**
       * The most to give.
       * @default 100
       */
      limit?: number;
      /** Where the page starts, as the previous one gave it. */
      cursor?: string | null;
      /** Only from then on. */
      since?: Time | null;
      /** Only up to then, and not including. */
      until?: Time | null;
      /** Only those of this type. */
      type?: string | null;
      /** Only those with this outcome. */
      outcome?: string | null;
      /**
       * Each must be among the event's, such as the `order` "ORD-1". Values are compared as text.
       * @default {}
       */
      entities?: {
        [key: string]: string;
      };
    };
    /** The facts of all the tenant's subjects, as `facts` gives them, one customer after another. */
    TenantFacts: {
      /** Answer from what had been recorded by then. */
      known_at?: Time | null;
      /**
       * The most to give.
       * @default 100
       */
      limit?: number;
      /** Where the page starts, as the previous one gave it. */
      cursor?: string | null;
      /** Only those of this kind. */
      kind?: ("identifier" | "profile" | "preference" | "constraint" | "state" | "request" | "commitment" | "authorisation" | "relation" | "lesson") | null;
      /** Only those of this attribute. */
      attribute?: string | null;
      /** Only those about this, such as `order:ORD-1`. */
      about?: string | null;
      /** Words in the value, or in a task's action, in any case. */
      value?: string | null;
      /**
       * Whether `value` must be the whole value.
       * @default false
       */
      exact?: boolean;
      /** Those of this status, instead of the active ones. */
      status?: ("active" | "pending" | "superseded" | "retracted" | "expired") | null;
      /**
       * Those of any status.
       * @default false
       */
      history?: boolean;
      /** Of a request or commitment. `open` and `approved` take in those that are overdue. */
      state?: ("open" | "approved" | "fulfilled" | "refused" | "revoked" | "overdue") | null;
      /** Due then or later. */
      due_after?: Time | null;
      /** Due before then. */
      due_before?: Time | null;
      /** What is overdue or expired is judged by it. By default `known_at`, or else the clock. */
      now?: Time | null;
      /**
       * `due` puts the earliest due date first, and `importance` the most important and then the
       *     latest said. Each page then reads all that may match.
       * @default customer
       * @enum {string}
       */
      order?: "customer" | "due" | "importance";
    };
    /** The feedback on all the tenant's recalls, newest first. */
    TenantFeedback: {
      /** Answer from what had been recorded by then. */
      known_at?: Time | null;
      /**
       * The most to give.
       * @default 100
       */
      limit?: number;
      /** Where the page starts, as the previous one gave it. */
      cursor?: string | null;
      /** Only from then on. */
      since?: Time | null;
      /** Only up to then, and not including. */
      until?: Time | null;
      /**
       * Only those with one of these, such as wrong and missed.
       * @default []
       */
      verdicts?: ("helpful" | "wrong" | "missed")[];
      /** Only that on tasks which ended so. */
      outcome?: ("success" | "failure") | null;
      /** Only what has been marked as handled, or only what has not. */
      handled?: boolean | null;
    };
    Tenants: {
      items: components["schemas"]["Tenant"][];
    };
    /** How a subject's intents, state and tasks have changed, oldest first. */
    Timeline: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** Anchors "last week" and ageing. By default `known_at`, or else the clock. */
      now?: Time | null;
      /** Answer from what had been recorded by then. A live write's own time takes that write in. */
      known_at?: Time | null;
      /**
       * Whether to leave a receipt. A tenant may require one of agent keys and bound keys.
       * @default true
       */
      record?: boolean;
      /** Only this one. */
      session?: string | null;
    };
    /** How a context came about. What was left out, and why, is in its `omitted`. */
    Trace: {
      budget: number;
      tokenizer: string;
      /** Why each item is there, by its id. The items have the scores. */
      used: {
        [key: string]: string;
      };
      /** By section. */
      tokens: {
        [key: string]: number;
      };
      /** By step. */
      milliseconds: {
        [key: string]: number;
      };
    };
    /** A handover, as it was logged. */
    Transfer: {
      id: string;
      to: string;
      reason: string;
      by: components["schemas"]["Actor"];
      at: string;
    };
    /** When a policy is relevant. With none, it is relevant when its own text matches the query. */
    Triggers: {
      intents?: string[];
      entities?: string[];
      words?: string[];
      /** @enum {string} */
      match?: "any" | "all";
      always?: boolean;
    };
    /** Puts back what a correction retracted. What has been said or retracted since still counts. */
    UndoCorrection: {
      /** The correction's id, as listed. */
      id: string;
    };
    /** Undoes a link. Each keeps what was written under its own id. */
    UnlinkVisitor: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** The `user` id under which the anonymous conversation was written. */
      visitor: string;
      /** The customer. */
      user: string;
    };
    Unlinked: {
      was_linked: boolean;
    };
    /** Adds to the session's open task, or with a new goal begins another. Gives the task's id. */
    UpdateTask: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
      /** By default today's implicit one. */
      session?: string | null;
      /** When it happened. By default now. */
      at?: Time | null;
      /** A new goal begins a new task. */
      goal?: string | null;
      /**
       * Steps that are done, and so no longer pending.
       * @default []
       */
      done?: string[];
      /**
       * Steps that are still to do.
       * @default []
       */
      pending?: string[];
      /**
       * What the task must respect.
       * @default []
       */
      constraints?: string[];
      /**
       * Steps and constraints to remove.
       * @default []
       */
      drop?: string[];
      /** How the task stands. */
      status?: ("open" | "done" | "abandoned") | null;
      /** Which task to update, if not the current one. A new id begins a task under it. */
      task?: string | null;
    };
    Verdict: {
      ok: boolean;
      records: number;
      /** How many signed heads the log was checked against. */
      heads: number;
      /** A position in the log. */
      first_bad: string | null;
      problems: components["schemas"]["afterlog__api__audit__Problem"][];
      public_key: string;
      notes: string[];
    };
    /** Checks every record and chain, the projections against the log, and the signed heads. */
    Verify: {
      /**
       * Heads that were kept elsewhere.
       * @default []
       */
      heads?: {
        [key: string]: unknown;
      }[];
    };
    /** Checks the records, chains and projections of one subject and its linked visitors. */
    VerifySubject: {
      /** Whose memory it is. Short for the subject `user:<id>`. */
      user?: string | null;
      /** Instead of `user`, as in `device:7` or `shared:faq`. */
      subject?: string | null;
    };
    /** The tenant, role, subject, grants and person that calls are made with. */
    Whoami: Record<string, never>;
    /** Ends a policy, with any version that is still to come. Its history stays. */
    WithdrawPolicy: {
      /** Any unique string. Send the same one with a retry. */
      write_id?: string;
      /** Its name, which all of its versions share. */
      policy: string;
      /**
       * Where it is kept.
       * @default shared:policies
       */
      subject?: string;
      /** By default now. */
      effective_from?: Time | null;
    };
    /**
     * Withholds a class from every key that is not granted it, in all past data too.
     *
     *     `contact`, `health` and `national_id` are built in, and the other arguments add to them. Any
     *     other name defines a class. Calling it again replaces the definition. A key sees the class if it
     *     has the grant `sensitive:<class>`.
     */
    WithholdClass: {
      /** `contact`, `health`, `national_id`, or a name for a class of your own. */
      data_class: string;
      /**
       * Names of facts' attributes, entity types, state variables and JSON fields.
       * @default []
       */
      attributes?: string[];
      /**
       * A clause that holds one is withheld.
       * @default []
       */
      words?: string[];
      /**
       * RE2. A match is withheld, or its first group.
       * @default []
       */
      patterns?: string[];
    };
    WorkingMemory: {
      /** Give it to `replay` to see exactly this again. */
      receipt: string | null;
      generation: number;
      /** The subject's hash chain as this read saw it, as `seq:hash`. */
      head: string;
      /** The projections were behind the log, so the latest writes may be missing. */
      stale: boolean;
      warnings: string[];
      /** The sensitive classes that this memory holds and the key may not see. */
      withheld: string[];
      session: string;
      channel: string | null;
      case: string | null;
      /** None if nothing has been written to it. */
      status: ("active" | "idle" | "ended") | null;
      turns: components["schemas"]["Message"][];
      /** The latest first. */
      entities: components["schemas"]["Entity"][];
      intent: components["schemas"]["Intent"] | null;
      /** Each change of intent, oldest first. */
      intents: components["schemas"]["Intent"][];
      state: {
        [key: string]: components["schemas"]["JsonValue"];
      };
      task: components["schemas"]["Task"] | null;
      /** The session's own, and all that are open. `task` is the last of them. */
      tasks: components["schemas"]["Task"][];
      checkpoints: string[];
      /** Those that hold in this session now. */
      authorisations: components["schemas"]["Authorisation"][];
      /** Oldest first. */
      handovers: components["schemas"]["Transfer"][];
    };
    afterlog__api__audit__Changes: {
      messages: components["schemas"]["Message"][];
      facts_added: components["schemas"]["Fact"][];
      facts_changed: components["schemas"]["FactChanged"][];
      /** Those that a later generation no longer finds. */
      facts_removed: components["schemas"]["Fact"][];
      generations: [
        number,
        number
      ];
      warnings: string[];
    };
    afterlog__api__audit__Problem: {
      position: string | null;
      reason: string;
    };
    afterlog__api__facts__Change: {
      /**
       * What to do with a copy: store `fact`; drop the fact `id`; drop all facts of the subject,
       *     of which those that remain follow; or drop everything, as the feed starts over.
       * @enum {string}
       */
      type: "fact" | "removed" | "erased" | "reset";
      /** Stands for the subject, whose name an erasure may have taken. */
      subject_hash: string | null;
      id: string | null;
      fact: components["schemas"]["Fact"] | null;
    };
    afterlog__api__facts__Changes: {
      changes: components["schemas"]["afterlog__api__facts__Change"][];
      /** Keep it once the changes have been dealt with, and give it to the next call. */
      cursor: string;
    };
    afterlog__api__sessions__Change: {
      /** @enum {string} */
      kind: "opened" | "intent" | "state" | "task" | "checkpoint" | "resumed" | "handover" | "ended";
      at: string;
      session: string;
      source: string;
      details: {
        [key: string]: unknown;
      };
    };
    /** An error, as in RFC 9457. Some have more members, such as `needed`. */
    afterlog__services__http__openapi__Problem: {
      type: string;
      title: string;
      status: number;
      detail: string;
      code: string;
    } & {
      [key: string]: unknown;
    };
  };
  responses: never;
  parameters: never;
  requestBodies: never;
  headers: never;
  pathItems: never;
}
