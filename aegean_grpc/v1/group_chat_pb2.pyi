import datetime

from aegean_grpc.v1 import common_pb2 as _common_pb2
from aegean_grpc.v1 import consensus_pb2 as _consensus_pb2
from google.protobuf import field_mask_pb2 as _field_mask_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GroupMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    GROUP_MODE_UNSPECIFIED: _ClassVar[GroupMode]
    GROUP_MODE_CONSENSUS: _ClassVar[GroupMode]
    GROUP_MODE_COLLABORATION: _ClassVar[GroupMode]
    GROUP_MODE_HYBRID: _ClassVar[GroupMode]

class GroupMessageKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    GROUP_MESSAGE_KIND_UNSPECIFIED: _ClassVar[GroupMessageKind]
    GROUP_MESSAGE_KIND_POST: _ClassVar[GroupMessageKind]
    GROUP_MESSAGE_KIND_OUTCOME: _ClassVar[GroupMessageKind]

class CollaborationStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    COLLABORATION_STATUS_UNSPECIFIED: _ClassVar[CollaborationStatus]
    COLLABORATION_STATUS_RUNNING: _ClassVar[CollaborationStatus]
    COLLABORATION_STATUS_COMPLETE: _ClassVar[CollaborationStatus]
    COLLABORATION_STATUS_PARTIAL: _ClassVar[CollaborationStatus]
    COLLABORATION_STATUS_FAILED: _ClassVar[CollaborationStatus]
    COLLABORATION_STATUS_CANCELLED: _ClassVar[CollaborationStatus]

class SubtaskStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SUBTASK_STATUS_UNSPECIFIED: _ClassVar[SubtaskStatus]
    SUBTASK_STATUS_WAITING: _ClassVar[SubtaskStatus]
    SUBTASK_STATUS_RUNNING: _ClassVar[SubtaskStatus]
    SUBTASK_STATUS_DONE: _ClassVar[SubtaskStatus]
    SUBTASK_STATUS_FAILED: _ClassVar[SubtaskStatus]
    SUBTASK_STATUS_BLOCKED: _ClassVar[SubtaskStatus]
    SUBTASK_STATUS_STOPPED: _ClassVar[SubtaskStatus]

class CollaborationStage(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    COLLABORATION_STAGE_UNSPECIFIED: _ClassVar[CollaborationStage]
    COLLABORATION_STAGE_PLANNING: _ClassVar[CollaborationStage]
    COLLABORATION_STAGE_SUBTASK: _ClassVar[CollaborationStage]
    COLLABORATION_STAGE_ASSEMBLY: _ClassVar[CollaborationStage]
GROUP_MODE_UNSPECIFIED: GroupMode
GROUP_MODE_CONSENSUS: GroupMode
GROUP_MODE_COLLABORATION: GroupMode
GROUP_MODE_HYBRID: GroupMode
GROUP_MESSAGE_KIND_UNSPECIFIED: GroupMessageKind
GROUP_MESSAGE_KIND_POST: GroupMessageKind
GROUP_MESSAGE_KIND_OUTCOME: GroupMessageKind
COLLABORATION_STATUS_UNSPECIFIED: CollaborationStatus
COLLABORATION_STATUS_RUNNING: CollaborationStatus
COLLABORATION_STATUS_COMPLETE: CollaborationStatus
COLLABORATION_STATUS_PARTIAL: CollaborationStatus
COLLABORATION_STATUS_FAILED: CollaborationStatus
COLLABORATION_STATUS_CANCELLED: CollaborationStatus
SUBTASK_STATUS_UNSPECIFIED: SubtaskStatus
SUBTASK_STATUS_WAITING: SubtaskStatus
SUBTASK_STATUS_RUNNING: SubtaskStatus
SUBTASK_STATUS_DONE: SubtaskStatus
SUBTASK_STATUS_FAILED: SubtaskStatus
SUBTASK_STATUS_BLOCKED: SubtaskStatus
SUBTASK_STATUS_STOPPED: SubtaskStatus
COLLABORATION_STAGE_UNSPECIFIED: CollaborationStage
COLLABORATION_STAGE_PLANNING: CollaborationStage
COLLABORATION_STAGE_SUBTASK: CollaborationStage
COLLABORATION_STAGE_ASSEMBLY: CollaborationStage

class Group(_message.Message):
    __slots__ = ("group_id", "group_name", "description", "mode", "created_by", "quorum_threshold", "max_rounds", "created_at")
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    GROUP_NAME_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    CREATED_BY_FIELD_NUMBER: _ClassVar[int]
    QUORUM_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    MAX_ROUNDS_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    group_id: str
    group_name: str
    description: str
    mode: GroupMode
    created_by: str
    quorum_threshold: float
    max_rounds: int
    created_at: _timestamp_pb2.Timestamp
    def __init__(self, group_id: _Optional[str] = ..., group_name: _Optional[str] = ..., description: _Optional[str] = ..., mode: _Optional[_Union[GroupMode, str]] = ..., created_by: _Optional[str] = ..., quorum_threshold: _Optional[float] = ..., max_rounds: _Optional[int] = ..., created_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class GroupMember(_message.Message):
    __slots__ = ("agent_id", "role", "capability_weight", "specialization", "unavailable")
    class SpecializationEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    AGENT_ID_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    CAPABILITY_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    SPECIALIZATION_FIELD_NUMBER: _ClassVar[int]
    UNAVAILABLE_FIELD_NUMBER: _ClassVar[int]
    agent_id: str
    role: str
    capability_weight: float
    specialization: _containers.ScalarMap[str, float]
    unavailable: bool
    def __init__(self, agent_id: _Optional[str] = ..., role: _Optional[str] = ..., capability_weight: _Optional[float] = ..., specialization: _Optional[_Mapping[str, float]] = ..., unavailable: _Optional[bool] = ...) -> None: ...

class GroupMessage(_message.Message):
    __slots__ = ("message_id", "group_id", "sequence", "kind", "sender_id", "content", "execution_id", "created_at")
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SENDER_ID_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    message_id: str
    group_id: str
    sequence: int
    kind: GroupMessageKind
    sender_id: str
    content: str
    execution_id: str
    created_at: _timestamp_pb2.Timestamp
    def __init__(self, message_id: _Optional[str] = ..., group_id: _Optional[str] = ..., sequence: _Optional[int] = ..., kind: _Optional[_Union[GroupMessageKind, str]] = ..., sender_id: _Optional[str] = ..., content: _Optional[str] = ..., execution_id: _Optional[str] = ..., created_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class Subtask(_message.Message):
    __slots__ = ("subtask_id", "task", "domain", "depends_on", "agent_id")
    SUBTASK_ID_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    DOMAIN_FIELD_NUMBER: _ClassVar[int]
    DEPENDS_ON_FIELD_NUMBER: _ClassVar[int]
    AGENT_ID_FIELD_NUMBER: _ClassVar[int]
    subtask_id: str
    task: str
    domain: str
    depends_on: _containers.RepeatedScalarFieldContainer[str]
    agent_id: str
    def __init__(self, subtask_id: _Optional[str] = ..., task: _Optional[str] = ..., domain: _Optional[str] = ..., depends_on: _Optional[_Iterable[str]] = ..., agent_id: _Optional[str] = ...) -> None: ...

class SubtaskPlan(_message.Message):
    __slots__ = ("subtasks",)
    SUBTASKS_FIELD_NUMBER: _ClassVar[int]
    subtasks: _containers.RepeatedCompositeFieldContainer[Subtask]
    def __init__(self, subtasks: _Optional[_Iterable[_Union[Subtask, _Mapping]]] = ...) -> None: ...

class SubtaskReport(_message.Message):
    __slots__ = ("subtask", "status", "agent_id", "finding", "problem", "abridged")
    SUBTASK_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    AGENT_ID_FIELD_NUMBER: _ClassVar[int]
    FINDING_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    ABRIDGED_FIELD_NUMBER: _ClassVar[int]
    subtask: Subtask
    status: SubtaskStatus
    agent_id: str
    finding: str
    problem: str
    abridged: bool
    def __init__(self, subtask: _Optional[_Union[Subtask, _Mapping]] = ..., status: _Optional[_Union[SubtaskStatus, str]] = ..., agent_id: _Optional[str] = ..., finding: _Optional[str] = ..., problem: _Optional[str] = ..., abridged: _Optional[bool] = ...) -> None: ...

class MemberCall(_message.Message):
    __slots__ = ("stage", "subtask_id", "agent_id", "started_s", "duration_s", "failure", "usage", "max_output_tokens")
    STAGE_FIELD_NUMBER: _ClassVar[int]
    SUBTASK_ID_FIELD_NUMBER: _ClassVar[int]
    AGENT_ID_FIELD_NUMBER: _ClassVar[int]
    STARTED_S_FIELD_NUMBER: _ClassVar[int]
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    MAX_OUTPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    stage: CollaborationStage
    subtask_id: str
    agent_id: str
    started_s: float
    duration_s: float
    failure: _common_pb2.Failure
    usage: _common_pb2.Usage
    max_output_tokens: int
    def __init__(self, stage: _Optional[_Union[CollaborationStage, str]] = ..., subtask_id: _Optional[str] = ..., agent_id: _Optional[str] = ..., started_s: _Optional[float] = ..., duration_s: _Optional[float] = ..., failure: _Optional[_Union[_common_pb2.Failure, _Mapping]] = ..., usage: _Optional[_Union[_common_pb2.Usage, _Mapping]] = ..., max_output_tokens: _Optional[int] = ...) -> None: ...

class Collaboration(_message.Message):
    __slots__ = ("status", "answer", "assembled_by", "subtasks", "calls", "problem", "usage", "duration_s", "citations", "stop_reason")
    STATUS_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    ASSEMBLED_BY_FIELD_NUMBER: _ClassVar[int]
    SUBTASKS_FIELD_NUMBER: _ClassVar[int]
    CALLS_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    CITATIONS_FIELD_NUMBER: _ClassVar[int]
    STOP_REASON_FIELD_NUMBER: _ClassVar[int]
    status: CollaborationStatus
    answer: str
    assembled_by: str
    subtasks: _containers.RepeatedCompositeFieldContainer[SubtaskReport]
    calls: _containers.RepeatedCompositeFieldContainer[MemberCall]
    problem: str
    usage: _common_pb2.Usage
    duration_s: float
    citations: _containers.RepeatedCompositeFieldContainer[_common_pb2.Citation]
    stop_reason: _consensus_pb2.StopReason
    def __init__(self, status: _Optional[_Union[CollaborationStatus, str]] = ..., answer: _Optional[str] = ..., assembled_by: _Optional[str] = ..., subtasks: _Optional[_Iterable[_Union[SubtaskReport, _Mapping]]] = ..., calls: _Optional[_Iterable[_Union[MemberCall, _Mapping]]] = ..., problem: _Optional[str] = ..., usage: _Optional[_Union[_common_pb2.Usage, _Mapping]] = ..., duration_s: _Optional[float] = ..., citations: _Optional[_Iterable[_Union[_common_pb2.Citation, _Mapping]]] = ..., stop_reason: _Optional[_Union[_consensus_pb2.StopReason, str]] = ...) -> None: ...

class ExecutionSummary(_message.Message):
    __slots__ = ("execution_id", "group_id", "mode", "created_at", "task", "status", "stop_reason", "answer", "collaboration_status", "assembled_answer", "duration_s", "usage")
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    STOP_REASON_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    COLLABORATION_STATUS_FIELD_NUMBER: _ClassVar[int]
    ASSEMBLED_ANSWER_FIELD_NUMBER: _ClassVar[int]
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    execution_id: str
    group_id: str
    mode: GroupMode
    created_at: _timestamp_pb2.Timestamp
    task: str
    status: _consensus_pb2.ConsensusStatus
    stop_reason: _consensus_pb2.StopReason
    answer: str
    collaboration_status: CollaborationStatus
    assembled_answer: str
    duration_s: float
    usage: _common_pb2.Usage
    def __init__(self, execution_id: _Optional[str] = ..., group_id: _Optional[str] = ..., mode: _Optional[_Union[GroupMode, str]] = ..., created_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., task: _Optional[str] = ..., status: _Optional[_Union[_consensus_pb2.ConsensusStatus, str]] = ..., stop_reason: _Optional[_Union[_consensus_pb2.StopReason, str]] = ..., answer: _Optional[str] = ..., collaboration_status: _Optional[_Union[CollaborationStatus, str]] = ..., assembled_answer: _Optional[str] = ..., duration_s: _Optional[float] = ..., usage: _Optional[_Union[_common_pb2.Usage, _Mapping]] = ...) -> None: ...

class ExecutionEvent(_message.Message):
    __slots__ = ("execution_id", "elapsed_s", "started", "planned", "call_started", "call_ended", "subtask_ended", "collaboration", "vote", "result", "heartbeat")
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    ELAPSED_S_FIELD_NUMBER: _ClassVar[int]
    STARTED_FIELD_NUMBER: _ClassVar[int]
    PLANNED_FIELD_NUMBER: _ClassVar[int]
    CALL_STARTED_FIELD_NUMBER: _ClassVar[int]
    CALL_ENDED_FIELD_NUMBER: _ClassVar[int]
    SUBTASK_ENDED_FIELD_NUMBER: _ClassVar[int]
    COLLABORATION_FIELD_NUMBER: _ClassVar[int]
    VOTE_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_FIELD_NUMBER: _ClassVar[int]
    execution_id: str
    elapsed_s: float
    started: GroupMode
    planned: SubtaskPlan
    call_started: MemberCall
    call_ended: MemberCall
    subtask_ended: SubtaskReport
    collaboration: Collaboration
    vote: _consensus_pb2.Event
    result: _consensus_pb2.Result
    heartbeat: _consensus_pb2.Heartbeat
    def __init__(self, execution_id: _Optional[str] = ..., elapsed_s: _Optional[float] = ..., started: _Optional[_Union[GroupMode, str]] = ..., planned: _Optional[_Union[SubtaskPlan, _Mapping]] = ..., call_started: _Optional[_Union[MemberCall, _Mapping]] = ..., call_ended: _Optional[_Union[MemberCall, _Mapping]] = ..., subtask_ended: _Optional[_Union[SubtaskReport, _Mapping]] = ..., collaboration: _Optional[_Union[Collaboration, _Mapping]] = ..., vote: _Optional[_Union[_consensus_pb2.Event, _Mapping]] = ..., result: _Optional[_Union[_consensus_pb2.Result, _Mapping]] = ..., heartbeat: _Optional[_Union[_consensus_pb2.Heartbeat, _Mapping]] = ...) -> None: ...

class CreateGroupRequest(_message.Message):
    __slots__ = ("group_name", "description", "mode", "created_by", "quorum_threshold", "max_rounds", "request_id")
    GROUP_NAME_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    CREATED_BY_FIELD_NUMBER: _ClassVar[int]
    QUORUM_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    MAX_ROUNDS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    group_name: str
    description: str
    mode: GroupMode
    created_by: str
    quorum_threshold: float
    max_rounds: int
    request_id: str
    def __init__(self, group_name: _Optional[str] = ..., description: _Optional[str] = ..., mode: _Optional[_Union[GroupMode, str]] = ..., created_by: _Optional[str] = ..., quorum_threshold: _Optional[float] = ..., max_rounds: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class CreateGroupResponse(_message.Message):
    __slots__ = ("group",)
    GROUP_FIELD_NUMBER: _ClassVar[int]
    group: Group
    def __init__(self, group: _Optional[_Union[Group, _Mapping]] = ...) -> None: ...

class GetGroupRequest(_message.Message):
    __slots__ = ("group_id",)
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    group_id: str
    def __init__(self, group_id: _Optional[str] = ...) -> None: ...

class GetGroupResponse(_message.Message):
    __slots__ = ("group",)
    GROUP_FIELD_NUMBER: _ClassVar[int]
    group: Group
    def __init__(self, group: _Optional[_Union[Group, _Mapping]] = ...) -> None: ...

class ListGroupsRequest(_message.Message):
    __slots__ = ("page_size", "page_token")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListGroupsResponse(_message.Message):
    __slots__ = ("groups", "next_page_token")
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    groups: _containers.RepeatedCompositeFieldContainer[Group]
    next_page_token: str
    def __init__(self, groups: _Optional[_Iterable[_Union[Group, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class DeleteGroupRequest(_message.Message):
    __slots__ = ("group_id",)
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    group_id: str
    def __init__(self, group_id: _Optional[str] = ...) -> None: ...

class DeleteGroupResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class AddMemberRequest(_message.Message):
    __slots__ = ("group_id", "member")
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    group_id: str
    member: GroupMember
    def __init__(self, group_id: _Optional[str] = ..., member: _Optional[_Union[GroupMember, _Mapping]] = ...) -> None: ...

class AddMemberResponse(_message.Message):
    __slots__ = ("member",)
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    member: GroupMember
    def __init__(self, member: _Optional[_Union[GroupMember, _Mapping]] = ...) -> None: ...

class UpdateMemberRequest(_message.Message):
    __slots__ = ("group_id", "member", "update_mask")
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    UPDATE_MASK_FIELD_NUMBER: _ClassVar[int]
    group_id: str
    member: GroupMember
    update_mask: _field_mask_pb2.FieldMask
    def __init__(self, group_id: _Optional[str] = ..., member: _Optional[_Union[GroupMember, _Mapping]] = ..., update_mask: _Optional[_Union[_field_mask_pb2.FieldMask, _Mapping]] = ...) -> None: ...

class UpdateMemberResponse(_message.Message):
    __slots__ = ("member",)
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    member: GroupMember
    def __init__(self, member: _Optional[_Union[GroupMember, _Mapping]] = ...) -> None: ...

class RemoveMemberRequest(_message.Message):
    __slots__ = ("group_id", "agent_id")
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    AGENT_ID_FIELD_NUMBER: _ClassVar[int]
    group_id: str
    agent_id: str
    def __init__(self, group_id: _Optional[str] = ..., agent_id: _Optional[str] = ...) -> None: ...

class RemoveMemberResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListMembersRequest(_message.Message):
    __slots__ = ("group_id", "page_size", "page_token")
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    group_id: str
    page_size: int
    page_token: str
    def __init__(self, group_id: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListMembersResponse(_message.Message):
    __slots__ = ("members", "next_page_token")
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    members: _containers.RepeatedCompositeFieldContainer[GroupMember]
    next_page_token: str
    def __init__(self, members: _Optional[_Iterable[_Union[GroupMember, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class SendMessageRequest(_message.Message):
    __slots__ = ("group_id", "sender_id", "content", "request_id")
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    SENDER_ID_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    group_id: str
    sender_id: str
    content: str
    request_id: str
    def __init__(self, group_id: _Optional[str] = ..., sender_id: _Optional[str] = ..., content: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class SendMessageResponse(_message.Message):
    __slots__ = ("message",)
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    message: GroupMessage
    def __init__(self, message: _Optional[_Union[GroupMessage, _Mapping]] = ...) -> None: ...

class ListMessagesRequest(_message.Message):
    __slots__ = ("group_id", "page_size", "page_token", "newest_first")
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    NEWEST_FIRST_FIELD_NUMBER: _ClassVar[int]
    group_id: str
    page_size: int
    page_token: str
    newest_first: bool
    def __init__(self, group_id: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., newest_first: _Optional[bool] = ...) -> None: ...

class ListMessagesResponse(_message.Message):
    __slots__ = ("messages", "next_page_token")
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    messages: _containers.RepeatedCompositeFieldContainer[GroupMessage]
    next_page_token: str
    def __init__(self, messages: _Optional[_Iterable[_Union[GroupMessage, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class WatchMessagesRequest(_message.Message):
    __slots__ = ("group_id", "after_sequence")
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    AFTER_SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    group_id: str
    after_sequence: int
    def __init__(self, group_id: _Optional[str] = ..., after_sequence: _Optional[int] = ...) -> None: ...

class WatchMessagesResponse(_message.Message):
    __slots__ = ("sequence", "message", "heartbeat")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    message: GroupMessage
    heartbeat: _consensus_pb2.Heartbeat
    def __init__(self, sequence: _Optional[int] = ..., message: _Optional[_Union[GroupMessage, _Mapping]] = ..., heartbeat: _Optional[_Union[_consensus_pb2.Heartbeat, _Mapping]] = ...) -> None: ...

class ExecuteConsensusRequest(_message.Message):
    __slots__ = ("group_id", "spec", "request_id", "mode", "subtasks", "lead_agent_id", "recent_messages")
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    SUBTASKS_FIELD_NUMBER: _ClassVar[int]
    LEAD_AGENT_ID_FIELD_NUMBER: _ClassVar[int]
    RECENT_MESSAGES_FIELD_NUMBER: _ClassVar[int]
    group_id: str
    spec: _consensus_pb2.Spec
    request_id: str
    mode: GroupMode
    subtasks: _containers.RepeatedCompositeFieldContainer[Subtask]
    lead_agent_id: str
    recent_messages: int
    def __init__(self, group_id: _Optional[str] = ..., spec: _Optional[_Union[_consensus_pb2.Spec, _Mapping]] = ..., request_id: _Optional[str] = ..., mode: _Optional[_Union[GroupMode, str]] = ..., subtasks: _Optional[_Iterable[_Union[Subtask, _Mapping]]] = ..., lead_agent_id: _Optional[str] = ..., recent_messages: _Optional[int] = ...) -> None: ...

class ExecuteConsensusResponse(_message.Message):
    __slots__ = ("result", "execution_id", "mode", "collaboration")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    COLLABORATION_FIELD_NUMBER: _ClassVar[int]
    result: _consensus_pb2.Result
    execution_id: str
    mode: GroupMode
    collaboration: Collaboration
    def __init__(self, result: _Optional[_Union[_consensus_pb2.Result, _Mapping]] = ..., execution_id: _Optional[str] = ..., mode: _Optional[_Union[GroupMode, str]] = ..., collaboration: _Optional[_Union[Collaboration, _Mapping]] = ...) -> None: ...

class StreamExecutionRequest(_message.Message):
    __slots__ = ("group_id", "spec", "request_id", "mode", "subtasks", "lead_agent_id", "recent_messages")
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    SUBTASKS_FIELD_NUMBER: _ClassVar[int]
    LEAD_AGENT_ID_FIELD_NUMBER: _ClassVar[int]
    RECENT_MESSAGES_FIELD_NUMBER: _ClassVar[int]
    group_id: str
    spec: _consensus_pb2.Spec
    request_id: str
    mode: GroupMode
    subtasks: _containers.RepeatedCompositeFieldContainer[Subtask]
    lead_agent_id: str
    recent_messages: int
    def __init__(self, group_id: _Optional[str] = ..., spec: _Optional[_Union[_consensus_pb2.Spec, _Mapping]] = ..., request_id: _Optional[str] = ..., mode: _Optional[_Union[GroupMode, str]] = ..., subtasks: _Optional[_Iterable[_Union[Subtask, _Mapping]]] = ..., lead_agent_id: _Optional[str] = ..., recent_messages: _Optional[int] = ...) -> None: ...

class StreamExecutionResponse(_message.Message):
    __slots__ = ("event",)
    EVENT_FIELD_NUMBER: _ClassVar[int]
    event: ExecutionEvent
    def __init__(self, event: _Optional[_Union[ExecutionEvent, _Mapping]] = ...) -> None: ...

class WatchExecutionRequest(_message.Message):
    __slots__ = ("execution_id",)
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    execution_id: str
    def __init__(self, execution_id: _Optional[str] = ...) -> None: ...

class WatchExecutionResponse(_message.Message):
    __slots__ = ("event",)
    EVENT_FIELD_NUMBER: _ClassVar[int]
    event: ExecutionEvent
    def __init__(self, event: _Optional[_Union[ExecutionEvent, _Mapping]] = ...) -> None: ...

class GetExecutionRequest(_message.Message):
    __slots__ = ("execution_id",)
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    execution_id: str
    def __init__(self, execution_id: _Optional[str] = ...) -> None: ...

class GetExecutionResponse(_message.Message):
    __slots__ = ("result", "execution_id", "mode", "collaboration", "group_id", "spec", "created_at")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    COLLABORATION_FIELD_NUMBER: _ClassVar[int]
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    result: _consensus_pb2.Result
    execution_id: str
    mode: GroupMode
    collaboration: Collaboration
    group_id: str
    spec: _consensus_pb2.Spec
    created_at: _timestamp_pb2.Timestamp
    def __init__(self, result: _Optional[_Union[_consensus_pb2.Result, _Mapping]] = ..., execution_id: _Optional[str] = ..., mode: _Optional[_Union[GroupMode, str]] = ..., collaboration: _Optional[_Union[Collaboration, _Mapping]] = ..., group_id: _Optional[str] = ..., spec: _Optional[_Union[_consensus_pb2.Spec, _Mapping]] = ..., created_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class ListExecutionsRequest(_message.Message):
    __slots__ = ("group_id", "page_size", "page_token")
    GROUP_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    group_id: str
    page_size: int
    page_token: str
    def __init__(self, group_id: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListExecutionsResponse(_message.Message):
    __slots__ = ("executions", "next_page_token")
    EXECUTIONS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    executions: _containers.RepeatedCompositeFieldContainer[ExecutionSummary]
    next_page_token: str
    def __init__(self, executions: _Optional[_Iterable[_Union[ExecutionSummary, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class CancelExecutionRequest(_message.Message):
    __slots__ = ("execution_id",)
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    execution_id: str
    def __init__(self, execution_id: _Optional[str] = ...) -> None: ...

class CancelExecutionResponse(_message.Message):
    __slots__ = ("result", "execution_id", "mode", "collaboration")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    COLLABORATION_FIELD_NUMBER: _ClassVar[int]
    result: _consensus_pb2.Result
    execution_id: str
    mode: GroupMode
    collaboration: Collaboration
    def __init__(self, result: _Optional[_Union[_consensus_pb2.Result, _Mapping]] = ..., execution_id: _Optional[str] = ..., mode: _Optional[_Union[GroupMode, str]] = ..., collaboration: _Optional[_Union[Collaboration, _Mapping]] = ...) -> None: ...
