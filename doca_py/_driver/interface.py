"""One method for each C function. Generated from `c/*.h` by `generate.py`: do not edit."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from doca_py._driver.base import DriverBase

Handle = Any
"""An opaque C pointer, or None for NULL."""

HostBuffer = Any
"""A contiguous object with the buffer protocol."""

Attributes = Mapping[str, Any]
"""A C struct by member name. Members that are left out are zero."""

SINCE: Mapping[str, tuple[int, int]] = {
    "doca_devinfo_get_pci_func_type": (3, 1),
    "doca_dpa_cap_event_channel_is_supported": (3, 1),
    "doca_dpa_cap_get_max_kernel_time_alive_supported": (3, 1),
    "doca_dpa_cap_get_max_num_completions_per_event_channel": (3, 1),
    "doca_dpa_cap_get_max_num_event_channels": (3, 1),
    "doca_dpa_get_validation_resources": (3, 1),
    "doca_dpa_resources_destroy": (3, 1),
    "doca_dpa_resources_get_eu_groups": (3, 1),
    "doca_dpa_resources_get_eus": (3, 1),
    "doca_dpa_resources_get_num_eu_groups": (3, 1),
    "doca_dpa_set_validation_resources": (3, 1),
    "doca_dpa_thread_get_event_channel_enabled": (3, 1),
    "doca_dpa_thread_get_group_affinity": (3, 1),
    "doca_dpa_thread_get_id": (3, 0),
    "doca_dpa_thread_get_max_num_completions_per_event_channel": (3, 1),
    "doca_dpa_thread_set_event_channel_enabled": (3, 1),
    "doca_dpa_thread_set_group_affinity": (3, 1),
    "doca_dpa_thread_set_max_num_completions_per_event_channel": (3, 1),
    "doca_dpa_eu_group_affinity_clear": (3, 1),
    "doca_dpa_eu_group_affinity_create": (3, 1),
    "doca_dpa_eu_group_affinity_destroy": (3, 1),
    "doca_dpa_eu_group_affinity_get": (3, 1),
    "doca_dpa_eu_group_affinity_set": (3, 1),
    "doca_dpa_completion_get_id": (3, 1),
    "doca_uar_destroy": (3, 0),
    "doca_uar_dpa_create": (3, 0),
    "doca_umem_destroy": (3, 0),
    "doca_umem_dpa_create": (3, 0),
    "doca_verbs_context_create": (3, 1),
    "doca_verbs_context_destroy": (3, 1),
    "doca_verbs_pd_as_doca_dev": (3, 1),
    "doca_verbs_pd_create": (3, 1),
    "doca_verbs_pd_destroy": (3, 1),
    "doca_verbs_bridge_get_ibv_ctx": (3, 1),
    "doca_verbs_bridge_verbs_context_import": (3, 1),
    "doca_verbs_bridge_verbs_pd_get_ibv_pd": (3, 1),
    "doca_verbs_bridge_verbs_pd_import": (3, 1),
    "doca_verbs_query_device": (3, 1),
    "doca_verbs_device_attr_free": (3, 1),
    "doca_verbs_device_attr_get_atomic_cap": (3, 1),
    "doca_verbs_device_attr_get_is_dpa_external_datapath_supported": (3, 1),
    "doca_verbs_device_attr_get_is_qp_type_supported": (3, 1),
    "doca_verbs_device_attr_get_max_cqe": (3, 1),
    "doca_verbs_device_attr_get_max_qp": (3, 1),
    "doca_verbs_device_attr_get_max_qp_init_rd_atom": (3, 1),
    "doca_verbs_device_attr_get_max_qp_rd_atom": (3, 1),
    "doca_verbs_device_attr_get_max_qp_wr": (3, 1),
    "doca_verbs_device_attr_get_max_sge": (3, 1),
    "doca_verbs_device_attr_get_max_srq": (3, 1),
    "doca_verbs_device_attr_get_max_srq_sge": (3, 1),
    "doca_verbs_device_attr_get_max_srq_wr": (3, 1),
    "doca_verbs_ah_attr_create": (3, 1),
    "doca_verbs_ah_attr_destroy": (3, 1),
    "doca_verbs_ah_attr_set_addr_type": (3, 1),
    "doca_verbs_ah_attr_set_dlid": (3, 1),
    "doca_verbs_ah_attr_set_gid": (3, 1),
    "doca_verbs_ah_attr_set_hop_limit": (3, 1),
    "doca_verbs_ah_attr_set_sgid_index": (3, 1),
    "doca_verbs_ah_attr_set_sl": (3, 1),
    "doca_verbs_ah_attr_set_static_rate": (3, 1),
    "doca_verbs_ah_attr_set_traffic_class": (3, 1),
    "doca_verbs_ah_attr_set_udp_sport": (3, 1),
    "doca_verbs_qp_init_attr_create": (3, 1),
    "doca_verbs_qp_init_attr_destroy": (3, 1),
    "doca_verbs_qp_init_attr_get_rq_wr": (3, 1),
    "doca_verbs_qp_init_attr_get_sq_wr": (3, 1),
    "doca_verbs_qp_init_attr_set_dpa": (3, 1),
    "doca_verbs_qp_init_attr_set_external_datapath_en": (3, 1),
    "doca_verbs_qp_init_attr_set_external_dbr_umem": (3, 1),
    "doca_verbs_qp_init_attr_set_external_uar": (3, 1),
    "doca_verbs_qp_init_attr_set_external_umem": (3, 1),
    "doca_verbs_qp_init_attr_set_max_inline_data": (3, 1),
    "doca_verbs_qp_init_attr_set_pd": (3, 1),
    "doca_verbs_qp_init_attr_set_qp_type": (3, 1),
    "doca_verbs_qp_init_attr_set_receive_dpa_completion": (3, 1),
    "doca_verbs_qp_init_attr_set_receive_max_sges": (3, 1),
    "doca_verbs_qp_init_attr_set_rq_wr": (3, 1),
    "doca_verbs_qp_init_attr_set_send_dpa_completion": (3, 1),
    "doca_verbs_qp_init_attr_set_send_max_sges": (3, 1),
    "doca_verbs_qp_init_attr_set_sq_sig_all": (3, 1),
    "doca_verbs_qp_init_attr_set_sq_wr": (3, 1),
    "doca_verbs_qp_init_attr_set_srq": (3, 1),
    "doca_verbs_qp_init_attr_set_user_index": (3, 1),
    "doca_verbs_qp_attr_create": (3, 1),
    "doca_verbs_qp_attr_destroy": (3, 1),
    "doca_verbs_qp_attr_get_current_state": (3, 1),
    "doca_verbs_qp_attr_set_ack_timeout": (3, 1),
    "doca_verbs_qp_attr_set_ah_attr": (3, 1),
    "doca_verbs_qp_attr_set_allow_remote_read": (3, 1),
    "doca_verbs_qp_attr_set_allow_remote_write": (3, 1),
    "doca_verbs_qp_attr_set_atomic_mode": (3, 1),
    "doca_verbs_qp_attr_set_current_state": (3, 1),
    "doca_verbs_qp_attr_set_dest_qp_num": (3, 1),
    "doca_verbs_qp_attr_set_max_dest_rd_atomic": (3, 1),
    "doca_verbs_qp_attr_set_max_rd_atomic": (3, 1),
    "doca_verbs_qp_attr_set_min_rnr_timer": (3, 1),
    "doca_verbs_qp_attr_set_next_state": (3, 1),
    "doca_verbs_qp_attr_set_path_mtu": (3, 1),
    "doca_verbs_qp_attr_set_pkey_index": (3, 1),
    "doca_verbs_qp_attr_set_port_num": (3, 1),
    "doca_verbs_qp_attr_set_retry_cnt": (3, 1),
    "doca_verbs_qp_attr_set_rnr_retry": (3, 1),
    "doca_verbs_qp_attr_set_rq_psn": (3, 1),
    "doca_verbs_qp_attr_set_sq_psn": (3, 1),
    "doca_verbs_qp_create": (3, 1),
    "doca_verbs_qp_destroy": (3, 1),
    "doca_verbs_qp_get_dpa_handle": (3, 1),
    "doca_verbs_qp_get_qpn": (3, 1),
    "doca_verbs_qp_modify": (3, 1),
    "doca_verbs_qp_query": (3, 1),
    "doca_verbs_srq_init_attr_create": (3, 1),
    "doca_verbs_srq_init_attr_destroy": (3, 1),
    "doca_verbs_srq_init_attr_set_dpa": (3, 1),
    "doca_verbs_srq_init_attr_set_external_datapath_en": (3, 1),
    "doca_verbs_srq_init_attr_set_external_dbr_umem": (3, 1),
    "doca_verbs_srq_init_attr_set_external_umem": (3, 1),
    "doca_verbs_srq_init_attr_set_pd": (3, 1),
    "doca_verbs_srq_init_attr_set_receive_max_sges": (3, 1),
    "doca_verbs_srq_init_attr_set_srq_wr": (3, 1),
    "doca_verbs_srq_init_attr_set_type": (3, 1),
    "doca_verbs_srq_create": (3, 1),
    "doca_verbs_srq_destroy": (3, 1),
    "doca_verbs_srq_get_dpa_handle": (3, 1),
    "doca_verbs_srq_get_srqn": (3, 1),
    "doca_verbs_srq_query": (3, 1),
}
"""The functions that older DOCA releases lack, each with the first release that may have it."""


class Driver(DriverBase):
    """The C calls of a backend. Out-parameters are returned, and a bad status raises DocaError."""

    def doca_comch_consumer_cap_get_max_buf_list_len(self, devinfo: Handle) -> int:
        raise self._lacks("doca_comch_consumer_cap_get_max_buf_list_len")

    def doca_comch_consumer_cap_get_max_buf_size(self, devinfo: Handle) -> int:
        raise self._lacks("doca_comch_consumer_cap_get_max_buf_size")

    def doca_comch_consumer_cap_get_max_consumers(self, devinfo: Handle) -> int:
        raise self._lacks("doca_comch_consumer_cap_get_max_consumers")

    def doca_comch_consumer_cap_get_max_imm_data_len(self, devinfo: Handle) -> int:
        raise self._lacks("doca_comch_consumer_cap_get_max_imm_data_len")

    def doca_comch_consumer_cap_get_max_num_tasks(self, devinfo: Handle) -> int:
        raise self._lacks("doca_comch_consumer_cap_get_max_num_tasks")

    def doca_comch_consumer_cap_is_supported(self, devinfo: Handle) -> None:
        raise self._lacks("doca_comch_consumer_cap_is_supported")

    def doca_comch_producer_cap_get_max_buf_list_len(self, devinfo: Handle) -> int:
        raise self._lacks("doca_comch_producer_cap_get_max_buf_list_len")

    def doca_comch_producer_cap_get_max_buf_size(self, devinfo: Handle) -> int:
        raise self._lacks("doca_comch_producer_cap_get_max_buf_size")

    def doca_comch_producer_cap_get_max_num_tasks(self, devinfo: Handle) -> int:
        raise self._lacks("doca_comch_producer_cap_get_max_num_tasks")

    def doca_comch_producer_cap_get_max_producers(self, devinfo: Handle) -> int:
        raise self._lacks("doca_comch_producer_cap_get_max_producers")

    def doca_comch_producer_cap_is_supported(self, devinfo: Handle) -> None:
        raise self._lacks("doca_comch_producer_cap_is_supported")

    def doca_comch_msgq_consumer_create(self, msgq: Handle) -> Handle:
        raise self._lacks("doca_comch_msgq_consumer_create")

    def doca_comch_msgq_create(self, dev: Handle) -> Handle:
        raise self._lacks("doca_comch_msgq_create")

    def doca_comch_msgq_destroy(self, msgq: Handle) -> None:
        raise self._lacks("doca_comch_msgq_destroy")

    def doca_comch_msgq_producer_create(self, msgq: Handle) -> Handle:
        raise self._lacks("doca_comch_msgq_producer_create")

    def doca_comch_msgq_set_dpa_consumer(self, msgq: Handle, dpa: Handle) -> None:
        raise self._lacks("doca_comch_msgq_set_dpa_consumer")

    def doca_comch_msgq_set_dpa_producer(self, msgq: Handle, dpa: Handle) -> None:
        raise self._lacks("doca_comch_msgq_set_dpa_producer")

    def doca_comch_msgq_set_max_num_consumers(self, msgq: Handle, max_num_consumers: int) -> None:
        raise self._lacks("doca_comch_msgq_set_max_num_consumers")

    def doca_comch_msgq_set_max_num_producers(self, msgq: Handle, max_num_producers: int) -> None:
        raise self._lacks("doca_comch_msgq_set_max_num_producers")

    def doca_comch_msgq_start(self, msgq: Handle) -> None:
        raise self._lacks("doca_comch_msgq_start")

    def doca_comch_msgq_stop(self, msgq: Handle) -> None:
        raise self._lacks("doca_comch_msgq_stop")

    def doca_comch_consumer_completion_create(self) -> Handle:
        raise self._lacks("doca_comch_consumer_completion_create")

    def doca_comch_consumer_completion_destroy(self, consumer_comp: Handle) -> None:
        raise self._lacks("doca_comch_consumer_completion_destroy")

    def doca_comch_consumer_completion_get_dpa_handle(self, consumer_comp: Handle) -> int:
        raise self._lacks("doca_comch_consumer_completion_get_dpa_handle")

    def doca_comch_consumer_completion_get_imm_data_len(self, consumer_comp: Handle) -> int:
        raise self._lacks("doca_comch_consumer_completion_get_imm_data_len")

    def doca_comch_consumer_completion_get_max_num_consumers(self, consumer_comp: Handle) -> int:
        raise self._lacks("doca_comch_consumer_completion_get_max_num_consumers")

    def doca_comch_consumer_completion_get_max_num_recv(self, consumer_comp: Handle) -> int:
        raise self._lacks("doca_comch_consumer_completion_get_max_num_recv")

    def doca_comch_consumer_completion_set_dpa_thread(
        self, consumer_comp: Handle, dpa_thread: Handle
    ) -> None:
        raise self._lacks("doca_comch_consumer_completion_set_dpa_thread")

    def doca_comch_consumer_completion_set_imm_data_len(
        self, consumer_comp: Handle, imm_data_len: int
    ) -> None:
        raise self._lacks("doca_comch_consumer_completion_set_imm_data_len")

    def doca_comch_consumer_completion_set_max_num_consumers(
        self, consumer_comp: Handle, max_num_consumers: int
    ) -> None:
        raise self._lacks("doca_comch_consumer_completion_set_max_num_consumers")

    def doca_comch_consumer_completion_set_max_num_recv(
        self, consumer_comp: Handle, max_num_recv: int
    ) -> None:
        raise self._lacks("doca_comch_consumer_completion_set_max_num_recv")

    def doca_comch_consumer_completion_start(self, consumer_comp: Handle) -> None:
        raise self._lacks("doca_comch_consumer_completion_start")

    def doca_comch_consumer_completion_stop(self, consumer_comp: Handle) -> None:
        raise self._lacks("doca_comch_consumer_completion_stop")

    def doca_comch_consumer_as_ctx(self, consumer: Handle) -> Handle:
        raise self._lacks("doca_comch_consumer_as_ctx")

    def doca_comch_consumer_destroy(self, consumer: Handle) -> None:
        raise self._lacks("doca_comch_consumer_destroy")

    def doca_comch_consumer_get_dpa_handle(self, consumer: Handle) -> int:
        raise self._lacks("doca_comch_consumer_get_dpa_handle")

    def doca_comch_consumer_get_id(self, consumer: Handle) -> int:
        raise self._lacks("doca_comch_consumer_get_id")

    def doca_comch_consumer_get_imm_data_len(self, consumer: Handle) -> int:
        raise self._lacks("doca_comch_consumer_get_imm_data_len")

    def doca_comch_consumer_set_completion(
        self, consumer: Handle, consumer_comp: Handle, user_data: int
    ) -> None:
        raise self._lacks("doca_comch_consumer_set_completion")

    def doca_comch_consumer_set_dev_max_num_recv(self, consumer: Handle, dev_num_recv: int) -> None:
        raise self._lacks("doca_comch_consumer_set_dev_max_num_recv")

    def doca_comch_consumer_set_imm_data_len(self, consumer: Handle, imm_data_len: int) -> None:
        raise self._lacks("doca_comch_consumer_set_imm_data_len")

    def doca_comch_consumer_task_post_recv_alloc_init(
        self, consumer: Handle, buf: Handle
    ) -> Handle:
        raise self._lacks("doca_comch_consumer_task_post_recv_alloc_init")

    def doca_comch_consumer_task_post_recv_as_task(self, task: Handle) -> Handle:
        raise self._lacks("doca_comch_consumer_task_post_recv_as_task")

    def doca_comch_consumer_task_post_recv_get_buf(self, task: Handle) -> Handle:
        raise self._lacks("doca_comch_consumer_task_post_recv_get_buf")

    def doca_comch_consumer_task_post_recv_get_imm_data(self, task: Handle) -> bytes:
        raise self._lacks("doca_comch_consumer_task_post_recv_get_imm_data")

    def doca_comch_consumer_task_post_recv_get_imm_data_len(self, task: Handle) -> int:
        raise self._lacks("doca_comch_consumer_task_post_recv_get_imm_data_len")

    def doca_comch_consumer_task_post_recv_get_producer_id(self, task: Handle) -> int:
        raise self._lacks("doca_comch_consumer_task_post_recv_get_producer_id")

    def doca_comch_consumer_task_post_recv_set_buf(self, task: Handle, buf: Handle) -> None:
        raise self._lacks("doca_comch_consumer_task_post_recv_set_buf")

    def doca_comch_consumer_task_post_recv_set_conf(
        self,
        consumer: Handle,
        task_completion_cb: Callable[[Handle, int, int], object] | None,
        task_error_cb: Callable[[Handle, int, int], object] | None,
        num_post_recv_tasks: int,
    ) -> None:
        raise self._lacks("doca_comch_consumer_task_post_recv_set_conf")

    def doca_comch_producer_as_ctx(self, producer: Handle) -> Handle:
        raise self._lacks("doca_comch_producer_as_ctx")

    def doca_comch_producer_destroy(self, producer: Handle) -> None:
        raise self._lacks("doca_comch_producer_destroy")

    def doca_comch_producer_dpa_completion_attach(self, producer: Handle, dpa_comp: Handle) -> None:
        raise self._lacks("doca_comch_producer_dpa_completion_attach")

    def doca_comch_producer_get_dpa_handle(self, producer: Handle) -> int:
        raise self._lacks("doca_comch_producer_get_dpa_handle")

    def doca_comch_producer_get_id(self, producer: Handle) -> int:
        raise self._lacks("doca_comch_producer_get_id")

    def doca_comch_producer_set_dev_max_num_send(self, producer: Handle, dev_num_send: int) -> None:
        raise self._lacks("doca_comch_producer_set_dev_max_num_send")

    def doca_comch_producer_task_send_alloc_init(
        self, producer: Handle, buf: Handle, imm_data: bytes, consumer_id: int
    ) -> Handle:
        raise self._lacks("doca_comch_producer_task_send_alloc_init")

    def doca_comch_producer_task_send_as_task(self, task: Handle) -> Handle:
        raise self._lacks("doca_comch_producer_task_send_as_task")

    def doca_comch_producer_task_send_get_buf(self, task: Handle) -> Handle:
        raise self._lacks("doca_comch_producer_task_send_get_buf")

    def doca_comch_producer_task_send_get_consumer_id(self, task: Handle) -> int:
        raise self._lacks("doca_comch_producer_task_send_get_consumer_id")

    def doca_comch_producer_task_send_get_imm_data(self, task: Handle) -> bytes:
        raise self._lacks("doca_comch_producer_task_send_get_imm_data")

    def doca_comch_producer_task_send_get_imm_data_len(self, task: Handle) -> int:
        raise self._lacks("doca_comch_producer_task_send_get_imm_data_len")

    def doca_comch_producer_task_send_set_buf(self, task: Handle, buf: Handle) -> None:
        raise self._lacks("doca_comch_producer_task_send_set_buf")

    def doca_comch_producer_task_send_set_conf(
        self,
        producer: Handle,
        task_completion_cb: Callable[[Handle, int, int], object] | None,
        task_error_cb: Callable[[Handle, int, int], object] | None,
        num_send_tasks: int,
    ) -> None:
        raise self._lacks("doca_comch_producer_task_send_set_conf")

    def doca_comch_producer_task_send_set_consumer_id(self, task: Handle, consumer_id: int) -> None:
        raise self._lacks("doca_comch_producer_task_send_set_consumer_id")

    def doca_comch_producer_task_send_set_imm_data(self, task: Handle, imm_data: bytes) -> None:
        raise self._lacks("doca_comch_producer_task_send_set_imm_data")

    def doca_error_get_descr(self, error: int) -> str:
        raise self._lacks("doca_error_get_descr")

    def doca_error_get_name(self, error: int) -> str:
        raise self._lacks("doca_error_get_name")

    def doca_version(self) -> str:
        raise self._lacks("doca_version")

    def doca_version_runtime(self) -> str:
        raise self._lacks("doca_version_runtime")

    def doca_log_backend_create_standard(self) -> None:
        raise self._lacks("doca_log_backend_create_standard")

    def doca_log_backend_create_with_fd_sdk(self, fd: int) -> Handle:
        raise self._lacks("doca_log_backend_create_with_fd_sdk")

    def doca_log_backend_create_with_file_sdk(self, fptr: Handle) -> Handle:
        raise self._lacks("doca_log_backend_create_with_file_sdk")

    def doca_log_backend_set_sdk_level(self, backend: Handle, level: int) -> None:
        raise self._lacks("doca_log_backend_set_sdk_level")

    def doca_log_level_get_global_sdk_limit(self) -> int:
        raise self._lacks("doca_log_level_get_global_sdk_limit")

    def doca_log_level_set_global_sdk_limit(self, level: int) -> None:
        raise self._lacks("doca_log_level_set_global_sdk_limit")

    def doca_dev_as_devinfo(self, dev: Handle) -> Handle:
        raise self._lacks("doca_dev_as_devinfo")

    def doca_dev_close(self, dev: Handle) -> None:
        raise self._lacks("doca_dev_close")

    def doca_dev_open(self, devinfo: Handle) -> Handle:
        raise self._lacks("doca_dev_open")

    def doca_devinfo_create_list(self) -> Sequence[Handle]:
        raise self._lacks("doca_devinfo_create_list")

    def doca_devinfo_destroy_list(self, dev_list: Sequence[Handle]) -> None:
        raise self._lacks("doca_devinfo_destroy_list")

    def doca_devinfo_get_ibdev_name(self, devinfo: Handle) -> str:
        raise self._lacks("doca_devinfo_get_ibdev_name")

    def doca_devinfo_get_iface_name(self, devinfo: Handle) -> str:
        raise self._lacks("doca_devinfo_get_iface_name")

    def doca_devinfo_get_pci_addr_str(self, devinfo: Handle) -> str:
        raise self._lacks("doca_devinfo_get_pci_addr_str")

    def doca_devinfo_get_pci_func_type(self, devinfo: Handle) -> int:
        raise self._lacks("doca_devinfo_get_pci_func_type")

    def doca_devinfo_is_equal_pci_addr(self, devinfo: Handle, pci_addr_str: str | None) -> int:
        raise self._lacks("doca_devinfo_is_equal_pci_addr")

    def doca_ctx_get_state(self, ctx: Handle) -> int:
        raise self._lacks("doca_ctx_get_state")

    def doca_ctx_set_datapath_on_dpa(self, ctx: Handle, dpa_dev: Handle) -> None:
        raise self._lacks("doca_ctx_set_datapath_on_dpa")

    def doca_ctx_start(self, ctx: Handle) -> None:
        raise self._lacks("doca_ctx_start")

    def doca_ctx_stop(self, ctx: Handle) -> None:
        raise self._lacks("doca_ctx_stop")

    def doca_ctx_flush_tasks(self, ctx: Handle) -> None:
        raise self._lacks("doca_ctx_flush_tasks")

    def doca_ctx_get_num_inflight_tasks(self, ctx: Handle) -> int:
        raise self._lacks("doca_ctx_get_num_inflight_tasks")

    def doca_ctx_get_user_data(self, ctx: Handle) -> int:
        raise self._lacks("doca_ctx_get_user_data")

    def doca_ctx_set_state_changed_cb(
        self, ctx: Handle, cb: Callable[[int, Handle, int, int], object] | None
    ) -> None:
        raise self._lacks("doca_ctx_set_state_changed_cb")

    def doca_ctx_set_user_data(self, ctx: Handle, user_data: int) -> None:
        raise self._lacks("doca_ctx_set_user_data")

    def doca_dma_cap_task_memcpy_is_supported(self, devinfo: Handle) -> None:
        raise self._lacks("doca_dma_cap_task_memcpy_is_supported")

    def doca_dma_cap_get_max_num_tasks(self, dma: Handle) -> int:
        raise self._lacks("doca_dma_cap_get_max_num_tasks")

    def doca_dma_cap_task_memcpy_get_max_buf_list_len(self, devinfo: Handle) -> int:
        raise self._lacks("doca_dma_cap_task_memcpy_get_max_buf_list_len")

    def doca_dma_cap_task_memcpy_get_max_buf_size(self, devinfo: Handle) -> int:
        raise self._lacks("doca_dma_cap_task_memcpy_get_max_buf_size")

    def doca_dma_create(self, dev: Handle) -> Handle:
        raise self._lacks("doca_dma_create")

    def doca_dma_destroy(self, dma: Handle) -> None:
        raise self._lacks("doca_dma_destroy")

    def doca_dma_as_ctx(self, dma: Handle) -> Handle:
        raise self._lacks("doca_dma_as_ctx")

    def doca_dma_task_memcpy_set_conf(
        self,
        dma: Handle,
        task_completion_cb: Callable[[Handle, int, int], object] | None,
        task_error_cb: Callable[[Handle, int, int], object] | None,
        num_memcpy_tasks: int,
    ) -> None:
        raise self._lacks("doca_dma_task_memcpy_set_conf")

    def doca_dma_task_memcpy_alloc_init(
        self, dma: Handle, src: Handle, dst: Handle, user_data: int
    ) -> Handle:
        raise self._lacks("doca_dma_task_memcpy_alloc_init")

    def doca_dma_task_memcpy_as_task(self, task: Handle) -> Handle:
        raise self._lacks("doca_dma_task_memcpy_as_task")

    def doca_dma_task_memcpy_set_src(self, task: Handle, src: Handle) -> None:
        raise self._lacks("doca_dma_task_memcpy_set_src")

    def doca_dma_task_memcpy_get_src(self, task: Handle) -> Handle:
        raise self._lacks("doca_dma_task_memcpy_get_src")

    def doca_dma_task_memcpy_set_dst(self, task: Handle, dst: Handle) -> None:
        raise self._lacks("doca_dma_task_memcpy_set_dst")

    def doca_dma_task_memcpy_get_dst(self, task: Handle) -> Handle:
        raise self._lacks("doca_dma_task_memcpy_get_dst")

    def doca_dpa_cap_event_channel_is_supported(self, devinfo: Handle) -> None:
        raise self._lacks("doca_dpa_cap_event_channel_is_supported")

    def doca_dpa_cap_get_max_kernel_time_alive_supported(self, devinfo: Handle) -> int:
        raise self._lacks("doca_dpa_cap_get_max_kernel_time_alive_supported")

    def doca_dpa_cap_get_max_num_completions_per_event_channel(self, devinfo: Handle) -> int:
        raise self._lacks("doca_dpa_cap_get_max_num_completions_per_event_channel")

    def doca_dpa_cap_get_max_num_event_channels(self, devinfo: Handle) -> int:
        raise self._lacks("doca_dpa_cap_get_max_num_event_channels")

    def doca_dpa_cap_is_supported(self, devinfo: Handle) -> None:
        raise self._lacks("doca_dpa_cap_is_supported")

    def doca_dpa_get_log_level(self, dpa: Handle) -> int:
        raise self._lacks("doca_dpa_get_log_level")

    def doca_dpa_log_file_get_path(self, dpa: Handle) -> str:
        raise self._lacks("doca_dpa_log_file_get_path")

    def doca_dpa_log_file_set_path(self, dpa: Handle, file_path: str | None) -> None:
        raise self._lacks("doca_dpa_log_file_set_path")

    def doca_dpa_set_log_level(self, dpa: Handle, log_level: int) -> None:
        raise self._lacks("doca_dpa_set_log_level")

    def doca_dpa_trace_file_get_path(self, dpa: Handle) -> str:
        raise self._lacks("doca_dpa_trace_file_get_path")

    def doca_dpa_trace_file_set_path(self, dpa: Handle, file_path: str | None) -> None:
        raise self._lacks("doca_dpa_trace_file_set_path")

    def doca_dpa_d2h_buf_memcpy(self, dpa: Handle, buf: Handle, src_ptr: int, size: int) -> None:
        raise self._lacks("doca_dpa_d2h_buf_memcpy")

    def doca_dpa_d2h_memcpy(
        self, dpa: Handle, dst_ptr: HostBuffer, src_ptr: int, size: int
    ) -> None:
        raise self._lacks("doca_dpa_d2h_memcpy")

    def doca_dpa_h2d_buf_memcpy(self, dpa: Handle, dst_ptr: int, buf: Handle, size: int) -> None:
        raise self._lacks("doca_dpa_h2d_buf_memcpy")

    def doca_dpa_h2d_memcpy(
        self, dpa: Handle, dst_ptr: int, src_ptr: HostBuffer, size: int
    ) -> None:
        raise self._lacks("doca_dpa_h2d_memcpy")

    def doca_dpa_mem_alloc(self, dpa: Handle, size: int) -> int:
        raise self._lacks("doca_dpa_mem_alloc")

    def doca_dpa_mem_free(self, dpa: Handle, dev_ptr: int) -> None:
        raise self._lacks("doca_dpa_mem_free")

    def doca_dpa_memset(self, dpa: Handle, dev_ptr: int, value: int, size: int) -> None:
        raise self._lacks("doca_dpa_memset")

    def doca_dpa_kernel_launch_update_add(
        self,
        dpa: Handle,
        wait_event: Handle,
        wait_threshold: int,
        comp_event: Handle,
        comp_count: int,
        num_threads: int,
        func: Handle,
        *args: int | bytes,
    ) -> None:
        raise self._lacks("doca_dpa_kernel_launch_update_add")

    def doca_dpa_kernel_launch_update_set(
        self,
        dpa: Handle,
        wait_event: Handle,
        wait_threshold: int,
        comp_event: Handle,
        comp_count: int,
        num_threads: int,
        func: Handle,
        *args: int | bytes,
    ) -> None:
        raise self._lacks("doca_dpa_kernel_launch_update_set")

    def doca_dpa_rpc(self, dpa: Handle, func: Handle, *args: int | bytes) -> int:
        raise self._lacks("doca_dpa_rpc")

    def doca_dpa_hash_table_create(self, dpa: Handle, num_entries: int) -> Handle:
        raise self._lacks("doca_dpa_hash_table_create")

    def doca_dpa_hash_table_destroy(self, ht: Handle) -> None:
        raise self._lacks("doca_dpa_hash_table_destroy")

    def doca_dpa_hash_table_get_dpa_handle(self, ht: Handle) -> int:
        raise self._lacks("doca_dpa_hash_table_get_dpa_handle")

    def doca_dpa_get_validation_resources(self, dpa: Handle) -> Handle:
        raise self._lacks("doca_dpa_get_validation_resources")

    def doca_dpa_resources_destroy(self, resources: Handle) -> None:
        raise self._lacks("doca_dpa_resources_destroy")

    def doca_dpa_resources_get_eu_groups(self, resources: Handle, num_eu_groups: int) -> list[int]:
        raise self._lacks("doca_dpa_resources_get_eu_groups")

    def doca_dpa_resources_get_eus(self, resources: Handle, num_eus: int) -> list[int]:
        raise self._lacks("doca_dpa_resources_get_eus")

    def doca_dpa_resources_get_num_eu_groups(self, resources: Handle) -> int:
        raise self._lacks("doca_dpa_resources_get_num_eu_groups")

    def doca_dpa_set_validation_resources(self, dpa: Handle, resources: Handle) -> None:
        raise self._lacks("doca_dpa_set_validation_resources")

    def doca_dpa_app_get_name(self, app: Handle) -> str:
        raise self._lacks("doca_dpa_app_get_name")

    def doca_dpa_create(self, dev: Handle) -> Handle:
        raise self._lacks("doca_dpa_create")

    def doca_dpa_destroy(self, dpa: Handle) -> None:
        raise self._lacks("doca_dpa_destroy")

    def doca_dpa_device_extend(self, dpa: Handle, other_dev: Handle) -> Handle:
        raise self._lacks("doca_dpa_device_extend")

    def doca_dpa_get_app(self, dpa: Handle) -> Handle:
        raise self._lacks("doca_dpa_get_app")

    def doca_dpa_get_core_num(self, dpa: Handle) -> int:
        raise self._lacks("doca_dpa_get_core_num")

    def doca_dpa_get_dpa_handle(self, dpa: Handle) -> int:
        raise self._lacks("doca_dpa_get_dpa_handle")

    def doca_dpa_get_kernel_max_run_time(self, dpa: Handle) -> int:
        raise self._lacks("doca_dpa_get_kernel_max_run_time")

    def doca_dpa_get_max_threads_per_kernel(self, dpa: Handle) -> int:
        raise self._lacks("doca_dpa_get_max_threads_per_kernel")

    def doca_dpa_get_num_eus_per_core(self, dpa: Handle) -> int:
        raise self._lacks("doca_dpa_get_num_eus_per_core")

    def doca_dpa_get_total_num_eus_available(self, dpa: Handle) -> int:
        raise self._lacks("doca_dpa_get_total_num_eus_available")

    def doca_dpa_peek_at_last_error(self, dpa: Handle) -> None:
        raise self._lacks("doca_dpa_peek_at_last_error")

    def doca_dpa_set_app(self, dpa: Handle, app: Handle) -> None:
        raise self._lacks("doca_dpa_set_app")

    def doca_dpa_start(self, dpa: Handle) -> None:
        raise self._lacks("doca_dpa_start")

    def doca_dpa_stop(self, dpa: Handle) -> None:
        raise self._lacks("doca_dpa_stop")

    def doca_dpa_thread_group_create(self, dpa: Handle, num_threads: int) -> Handle:
        raise self._lacks("doca_dpa_thread_group_create")

    def doca_dpa_thread_group_destroy(self, tg: Handle) -> None:
        raise self._lacks("doca_dpa_thread_group_destroy")

    def doca_dpa_thread_group_get_num_threads(self, tg: Handle) -> int:
        raise self._lacks("doca_dpa_thread_group_get_num_threads")

    def doca_dpa_thread_group_set_thread(self, tg: Handle, thread: Handle, rank: int) -> None:
        raise self._lacks("doca_dpa_thread_group_set_thread")

    def doca_dpa_thread_group_start(self, tg: Handle) -> None:
        raise self._lacks("doca_dpa_thread_group_start")

    def doca_dpa_thread_group_stop(self, tg: Handle) -> None:
        raise self._lacks("doca_dpa_thread_group_stop")

    def doca_dpa_thread_create(self, dpa: Handle) -> Handle:
        raise self._lacks("doca_dpa_thread_create")

    def doca_dpa_thread_destroy(self, dpa_thread: Handle) -> None:
        raise self._lacks("doca_dpa_thread_destroy")

    def doca_dpa_thread_get_affinity(self, dpa_thread: Handle) -> Handle:
        raise self._lacks("doca_dpa_thread_get_affinity")

    def doca_dpa_thread_get_event_channel_enabled(self, dpa_thread: Handle) -> int:
        raise self._lacks("doca_dpa_thread_get_event_channel_enabled")

    def doca_dpa_thread_get_func_arg(self, dpa_thread: Handle) -> tuple[Handle, int]:
        raise self._lacks("doca_dpa_thread_get_func_arg")

    def doca_dpa_thread_get_group_affinity(self, dpa_thread: Handle) -> Handle:
        raise self._lacks("doca_dpa_thread_get_group_affinity")

    def doca_dpa_thread_get_id(self, dpa_thread: Handle) -> int:
        raise self._lacks("doca_dpa_thread_get_id")

    def doca_dpa_thread_get_local_storage(self, dpa_thread: Handle) -> int:
        raise self._lacks("doca_dpa_thread_get_local_storage")

    def doca_dpa_thread_get_max_num_completions_per_event_channel(self, dpa_thread: Handle) -> int:
        raise self._lacks("doca_dpa_thread_get_max_num_completions_per_event_channel")

    def doca_dpa_thread_run(self, dpa_thread: Handle) -> None:
        raise self._lacks("doca_dpa_thread_run")

    def doca_dpa_thread_set_affinity(self, dpa_thread: Handle, affinity: Handle) -> None:
        raise self._lacks("doca_dpa_thread_set_affinity")

    def doca_dpa_thread_set_event_channel_enabled(self, dpa_thread: Handle, enabled: int) -> None:
        raise self._lacks("doca_dpa_thread_set_event_channel_enabled")

    def doca_dpa_thread_set_func_arg(self, dpa_thread: Handle, func: Handle, arg: int) -> None:
        raise self._lacks("doca_dpa_thread_set_func_arg")

    def doca_dpa_thread_set_group_affinity(self, dpa_thread: Handle, affinity: Handle) -> None:
        raise self._lacks("doca_dpa_thread_set_group_affinity")

    def doca_dpa_thread_set_local_storage(self, dpa_thread: Handle, dev_ptr: int) -> None:
        raise self._lacks("doca_dpa_thread_set_local_storage")

    def doca_dpa_thread_set_max_num_completions_per_event_channel(
        self, dpa_thread: Handle, max_completions: int
    ) -> None:
        raise self._lacks("doca_dpa_thread_set_max_num_completions_per_event_channel")

    def doca_dpa_thread_start(self, dpa_thread: Handle) -> None:
        raise self._lacks("doca_dpa_thread_start")

    def doca_dpa_thread_stop(self, dpa_thread: Handle) -> None:
        raise self._lacks("doca_dpa_thread_stop")

    def doca_dpa_eu_affinity_clear(self, affinity: Handle) -> None:
        raise self._lacks("doca_dpa_eu_affinity_clear")

    def doca_dpa_eu_affinity_create(self, dpa: Handle) -> Handle:
        raise self._lacks("doca_dpa_eu_affinity_create")

    def doca_dpa_eu_affinity_destroy(self, affinity: Handle) -> None:
        raise self._lacks("doca_dpa_eu_affinity_destroy")

    def doca_dpa_eu_affinity_get(self, affinity: Handle) -> int:
        raise self._lacks("doca_dpa_eu_affinity_get")

    def doca_dpa_eu_affinity_set(self, affinity: Handle, eu_id: int) -> None:
        raise self._lacks("doca_dpa_eu_affinity_set")

    def doca_dpa_eu_group_affinity_clear(self, affinity: Handle) -> None:
        raise self._lacks("doca_dpa_eu_group_affinity_clear")

    def doca_dpa_eu_group_affinity_create(self, dpa: Handle) -> Handle:
        raise self._lacks("doca_dpa_eu_group_affinity_create")

    def doca_dpa_eu_group_affinity_destroy(self, affinity: Handle) -> None:
        raise self._lacks("doca_dpa_eu_group_affinity_destroy")

    def doca_dpa_eu_group_affinity_get(self, affinity: Handle) -> int:
        raise self._lacks("doca_dpa_eu_group_affinity_get")

    def doca_dpa_eu_group_affinity_set(self, affinity: Handle, eu_group_id: int) -> None:
        raise self._lacks("doca_dpa_eu_group_affinity_set")

    def doca_dpa_completion_create(self, dpa: Handle, queue_size: int) -> Handle:
        raise self._lacks("doca_dpa_completion_create")

    def doca_dpa_completion_destroy(self, dpa_comp: Handle) -> None:
        raise self._lacks("doca_dpa_completion_destroy")

    def doca_dpa_completion_get_dpa_handle(self, dpa_comp: Handle) -> int:
        raise self._lacks("doca_dpa_completion_get_dpa_handle")

    def doca_dpa_completion_get_id(self, dpa_comp: Handle) -> int:
        raise self._lacks("doca_dpa_completion_get_id")

    def doca_dpa_completion_get_queue_size(self, dpa_comp: Handle) -> int:
        raise self._lacks("doca_dpa_completion_get_queue_size")

    def doca_dpa_completion_get_thread(self, dpa_comp: Handle) -> Handle:
        raise self._lacks("doca_dpa_completion_get_thread")

    def doca_dpa_completion_set_thread(self, dpa_comp: Handle, dpa_thread: Handle) -> None:
        raise self._lacks("doca_dpa_completion_set_thread")

    def doca_dpa_completion_start(self, dpa_comp: Handle) -> None:
        raise self._lacks("doca_dpa_completion_start")

    def doca_dpa_completion_stop(self, dpa_comp: Handle) -> None:
        raise self._lacks("doca_dpa_completion_stop")

    def doca_dpa_notification_completion_create(self, dpa: Handle, dpa_thread: Handle) -> Handle:
        raise self._lacks("doca_dpa_notification_completion_create")

    def doca_dpa_notification_completion_destroy(self, notify_comp: Handle) -> None:
        raise self._lacks("doca_dpa_notification_completion_destroy")

    def doca_dpa_notification_completion_get_dpa_handle(self, notify_comp: Handle) -> int:
        raise self._lacks("doca_dpa_notification_completion_get_dpa_handle")

    def doca_dpa_notification_completion_get_thread(self, notify_comp: Handle) -> Handle:
        raise self._lacks("doca_dpa_notification_completion_get_thread")

    def doca_dpa_notification_completion_start(self, notify_comp: Handle) -> None:
        raise self._lacks("doca_dpa_notification_completion_start")

    def doca_dpa_notification_completion_stop(self, notify_comp: Handle) -> None:
        raise self._lacks("doca_dpa_notification_completion_stop")

    def doca_dpa_async_ops_attach(self, async_ops: Handle, dpa_comp: Handle) -> None:
        raise self._lacks("doca_dpa_async_ops_attach")

    def doca_dpa_async_ops_create(self, dpa: Handle, queue_size: int, user_data: int) -> Handle:
        raise self._lacks("doca_dpa_async_ops_create")

    def doca_dpa_async_ops_destroy(self, async_ops: Handle) -> None:
        raise self._lacks("doca_dpa_async_ops_destroy")

    def doca_dpa_async_ops_get_dpa_handle(self, async_ops: Handle) -> int:
        raise self._lacks("doca_dpa_async_ops_get_dpa_handle")

    def doca_dpa_async_ops_get_queue_size(self, async_ops: Handle) -> int:
        raise self._lacks("doca_dpa_async_ops_get_queue_size")

    def doca_dpa_async_ops_get_user_data(self, async_ops: Handle) -> int:
        raise self._lacks("doca_dpa_async_ops_get_user_data")

    def doca_dpa_async_ops_start(self, async_ops: Handle) -> None:
        raise self._lacks("doca_dpa_async_ops_start")

    def doca_dpa_async_ops_stop(self, async_ops: Handle) -> None:
        raise self._lacks("doca_dpa_async_ops_stop")

    def flexio_log_lvl_set(self, lvl: int) -> int:
        raise self._lacks("flexio_log_lvl_set")

    def flexio_version_set(self, version: int) -> None:
        raise self._lacks("flexio_version_set")

    def flexio_hw_model_id_get(self, ibv_ctx: Handle) -> int:
        raise self._lacks("flexio_hw_model_id_get")

    def flexio_app_get_list(self) -> Sequence[Handle]:
        raise self._lacks("flexio_app_get_list")

    def flexio_app_list_free(self, apps_list: Sequence[Handle]) -> None:
        raise self._lacks("flexio_app_list_free")

    def flexio_app_get(self, fattr: Attributes | None) -> Handle:
        raise self._lacks("flexio_app_get")

    def flexio_func_get_register_info(
        self, app: Handle, host_stub_func_addr: Handle
    ) -> tuple[int, str, str, int, Handle, int, int]:
        raise self._lacks("flexio_func_get_register_info")

    def flexio_app_get_elf(self, app: Handle, bin_buff: HostBuffer, bin_size: int) -> None:
        raise self._lacks("flexio_app_get_elf")

    def flexio_app_get_name(self, app: Handle) -> str:
        raise self._lacks("flexio_app_get_name")

    def flexio_app_get_elf_size(self, app: Handle) -> int:
        raise self._lacks("flexio_app_get_elf_size")

    def flexio_buf_dev_alloc(self, process: Handle, buff_bsize: int) -> int:
        raise self._lacks("flexio_buf_dev_alloc")

    def flexio_buf_dev_free(self, process: Handle, daddr: int) -> None:
        raise self._lacks("flexio_buf_dev_free")

    def flexio_host2dev_memcpy(
        self, process: Handle, src_haddr: HostBuffer, buff_bsize: int, dest_daddr: int
    ) -> None:
        raise self._lacks("flexio_host2dev_memcpy")

    def flexio_memcpy(
        self, process: Handle, src: Attributes | None, dst: Attributes | None, buff_bsize: int
    ) -> None:
        raise self._lacks("flexio_memcpy")

    def flexio_buf_dev_memset(
        self, process: Handle, value: int, buff_bsize: int, dest_daddr: int
    ) -> None:
        raise self._lacks("flexio_buf_dev_memset")

    def flexio_copy_from_host(self, process: Handle, src_haddr: HostBuffer, buff_bsize: int) -> int:
        raise self._lacks("flexio_copy_from_host")

    def flexio_recoverable_buf_dev_alloc(self, process: Handle, buff_bsize: int, mkey: int) -> int:
        raise self._lacks("flexio_recoverable_buf_dev_alloc")

    def flexio_process_mem_info_get(self, process: Handle) -> Attributes:
        raise self._lacks("flexio_process_mem_info_get")

    def flexio_device_mkey_create(self, process: Handle, fattr: Attributes | None) -> Handle:
        raise self._lacks("flexio_device_mkey_create")

    def flexio_device_mkey_destroy(self, mkey: Handle) -> None:
        raise self._lacks("flexio_device_mkey_destroy")

    def flexio_mkey_get_id(self, mkey: Handle) -> int:
        raise self._lacks("flexio_mkey_get_id")

    def flexio_process_error_handler_set(self, process: Handle, error_handler: Handle) -> None:
        raise self._lacks("flexio_process_error_handler_set")

    def flexio_coredump_create(self, process: Handle, outfile: str | None) -> None:
        raise self._lacks("flexio_coredump_create")

    def flexio_crash_data(self, process: Handle, outfile: str | None) -> None:
        raise self._lacks("flexio_crash_data")

    def flexio_err_handler_fd(self, process: Handle) -> int:
        raise self._lacks("flexio_err_handler_fd")

    def flexio_err_status_get(self, process: Handle) -> int:
        raise self._lacks("flexio_err_status_get")

    def flexio_process_call(self, process: Handle, host_func: Handle, *args: int | bytes) -> int:
        raise self._lacks("flexio_process_call")

    def flexio_process_create(
        self, ibv_ctx: Handle, app: Handle, process_attr: Attributes | None
    ) -> Handle:
        raise self._lacks("flexio_process_create")

    def flexio_process_destroy(self, process: Handle) -> None:
        raise self._lacks("flexio_process_destroy")

    def flexio_process_get_pd(self, process: Handle) -> Handle:
        raise self._lacks("flexio_process_get_pd")

    def flexio_process_get_dumem_id(self, process: Handle) -> int:
        raise self._lacks("flexio_process_get_dumem_id")

    def flexio_process_udbg_token_get(self, process: Handle) -> int:
        raise self._lacks("flexio_process_udbg_token_get")

    def flexio_window_create(self, process: Handle, pd: Handle) -> Handle:
        raise self._lacks("flexio_window_create")

    def flexio_window_destroy(self, window: Handle) -> None:
        raise self._lacks("flexio_window_destroy")

    def flexio_window_get_id(self, window: Handle) -> int:
        raise self._lacks("flexio_window_get_id")

    def flexio_event_handler_create(self, process: Handle, fattr: Attributes | None) -> Handle:
        raise self._lacks("flexio_event_handler_create")

    def flexio_event_handler_destroy(self, event_handler: Handle) -> None:
        raise self._lacks("flexio_event_handler_destroy")

    def flexio_event_handler_run(self, event_handler: Handle, user_arg: int) -> None:
        raise self._lacks("flexio_event_handler_run")

    def flexio_event_handler_get_activation_id(self, event_handler: Handle) -> int:
        raise self._lacks("flexio_event_handler_get_activation_id")

    def flexio_event_handler_get_thread(self, event_handler: Handle) -> Handle:
        raise self._lacks("flexio_event_handler_get_thread")

    def flexio_event_handler_get_id(self, event_handler: Handle) -> int:
        raise self._lacks("flexio_event_handler_get_id")

    def flexio_cmdq_create(self, process: Handle, fattr: Attributes | None) -> Handle:
        raise self._lacks("flexio_cmdq_create")

    def flexio_cmdq_task_add(self, cmdq: Handle, host_func: Handle, arg: int) -> None:
        raise self._lacks("flexio_cmdq_task_add")

    def flexio_cmdq_state_running(self, cmdq: Handle) -> None:
        raise self._lacks("flexio_cmdq_state_running")

    def flexio_cmdq_is_empty(self, cmdq: Handle) -> int:
        raise self._lacks("flexio_cmdq_is_empty")

    def flexio_cmdq_destroy(self, cmdq: Handle) -> None:
        raise self._lacks("flexio_cmdq_destroy")

    def flexio_msg_stream_create(
        self, process: Handle, stream_fattr: Attributes | None, out: Handle, ppthread: Handle
    ) -> Handle:
        raise self._lacks("flexio_msg_stream_create")

    def flexio_msg_stream_destroy(self, stream: Handle) -> None:
        raise self._lacks("flexio_msg_stream_destroy")

    def flexio_msg_stream_flush(self, stream: Handle) -> None:
        raise self._lacks("flexio_msg_stream_flush")

    def flexio_msg_stream_get_id(self, stream: Handle) -> int:
        raise self._lacks("flexio_msg_stream_get_id")

    def flexio_msg_stream_level_set(self, stream: Handle, level: int) -> None:
        raise self._lacks("flexio_msg_stream_level_set")

    def flexio_uar_create(self, process: Handle) -> Handle:
        raise self._lacks("flexio_uar_create")

    def flexio_uar_destroy(self, uar: Handle) -> None:
        raise self._lacks("flexio_uar_destroy")

    def flexio_process_get_uar(self, process: Handle) -> Handle:
        raise self._lacks("flexio_process_get_uar")

    def flexio_uar_extend(self, in_uar: Handle, to_extend: Handle) -> Handle:
        raise self._lacks("flexio_uar_extend")

    def flexio_uar_get_extended_id(self, uar: Handle) -> int:
        raise self._lacks("flexio_uar_get_extended_id")

    def flexio_uar_get_id(self, uar: Handle) -> int:
        raise self._lacks("flexio_uar_get_id")

    def flexio_outbox_create(self, process: Handle, fattr: Attributes | None) -> Handle:
        raise self._lacks("flexio_outbox_create")

    def flexio_outbox_destroy(self, outbox: Handle) -> None:
        raise self._lacks("flexio_outbox_destroy")

    def flexio_outbox_get_uar(self, outbox: Handle) -> Handle:
        raise self._lacks("flexio_outbox_get_uar")

    def flexio_outbox_get_id(self, outbox: Handle) -> int:
        raise self._lacks("flexio_outbox_get_id")

    def flexio_cq_create(
        self, process: Handle, ibv_ctx: Handle, fattr: Attributes | None
    ) -> Handle:
        raise self._lacks("flexio_cq_create")

    def flexio_cq_destroy(self, cq: Handle) -> None:
        raise self._lacks("flexio_cq_destroy")

    def flexio_cq_get_cq_num(self, cq: Handle) -> int:
        raise self._lacks("flexio_cq_get_cq_num")

    def flexio_rq_create(
        self, process: Handle, ibv_ctx: Handle, cq_num: int, fattr: Attributes | None
    ) -> Handle:
        raise self._lacks("flexio_rq_create")

    def flexio_rq_destroy(self, flexio_rq: Handle) -> None:
        raise self._lacks("flexio_rq_destroy")

    def flexio_rq_get_wq_num(self, rq: Handle) -> int:
        raise self._lacks("flexio_rq_get_wq_num")

    def flexio_rq_get_tir(self, rq: Handle) -> Handle:
        raise self._lacks("flexio_rq_get_tir")

    def flexio_rq_set_err_state(self, rq: Handle) -> None:
        raise self._lacks("flexio_rq_set_err_state")

    def flexio_sq_create(
        self, process: Handle, ibv_ctx: Handle, cq_num: int, fattr: Attributes | None
    ) -> Handle:
        raise self._lacks("flexio_sq_create")

    def flexio_sq_destroy(self, flexio_sq: Handle) -> None:
        raise self._lacks("flexio_sq_destroy")

    def flexio_sq_get_wq_num(self, sq: Handle) -> int:
        raise self._lacks("flexio_sq_get_wq_num")

    def ibv_get_device_list(self) -> Sequence[Handle]:
        raise self._lacks("ibv_get_device_list")

    def ibv_free_device_list(self, list: Sequence[Handle]) -> None:
        raise self._lacks("ibv_free_device_list")

    def ibv_get_device_name(self, device: Handle) -> str:
        raise self._lacks("ibv_get_device_name")

    def ibv_open_device(self, device: Handle) -> Handle:
        raise self._lacks("ibv_open_device")

    def ibv_close_device(self, context: Handle) -> None:
        raise self._lacks("ibv_close_device")

    def ibv_alloc_pd(self, context: Handle) -> Handle:
        raise self._lacks("ibv_alloc_pd")

    def ibv_dealloc_pd(self, pd: Handle) -> None:
        raise self._lacks("ibv_dealloc_pd")

    def ibv_reg_mr(self, pd: Handle, addr: HostBuffer, length: int, access: int) -> Handle:
        raise self._lacks("ibv_reg_mr")

    def ibv_dereg_mr(self, mr: Handle) -> None:
        raise self._lacks("ibv_dereg_mr")

    def ibv_query_gid(self, context: Handle, port_num: int, index: int) -> bytes:
        raise self._lacks("ibv_query_gid")

    def ibv_query_port(self, context: Handle, port_num: int) -> Attributes:
        raise self._lacks("ibv_query_port")

    def doca_mmap_add_dev(self, mmap: Handle, dev: Handle) -> None:
        raise self._lacks("doca_mmap_add_dev")

    def doca_mmap_cap_is_create_from_export_pci_supported(self, devinfo: Handle) -> int:
        raise self._lacks("doca_mmap_cap_is_create_from_export_pci_supported")

    def doca_mmap_cap_is_export_pci_supported(self, devinfo: Handle) -> int:
        raise self._lacks("doca_mmap_cap_is_export_pci_supported")

    def doca_mmap_create(self) -> Handle:
        raise self._lacks("doca_mmap_create")

    def doca_mmap_create_from_export(
        self, user_data: Handle, export_desc: bytes, dev: Handle
    ) -> Handle:
        raise self._lacks("doca_mmap_create_from_export")

    def doca_mmap_destroy(self, mmap: Handle) -> None:
        raise self._lacks("doca_mmap_destroy")

    def doca_mmap_dev_get_dpa_handle(self, mmap: Handle, dev: Handle) -> int:
        raise self._lacks("doca_mmap_dev_get_dpa_handle")

    def doca_mmap_enable_thread_safety(self, mmap: Handle) -> None:
        raise self._lacks("doca_mmap_enable_thread_safety")

    def doca_mmap_export_pci(self, mmap: Handle, dev: Handle) -> bytes:
        raise self._lacks("doca_mmap_export_pci")

    def doca_mmap_export_rdma(self, mmap: Handle, dev: Handle) -> bytes:
        raise self._lacks("doca_mmap_export_rdma")

    def doca_mmap_get_exported(self, mmap: Handle) -> int:
        raise self._lacks("doca_mmap_get_exported")

    def doca_mmap_get_from_export(self, mmap: Handle) -> int:
        raise self._lacks("doca_mmap_get_from_export")

    def doca_mmap_get_max_num_devices(self, mmap: Handle) -> int:
        raise self._lacks("doca_mmap_get_max_num_devices")

    def doca_mmap_get_memrange(self, mmap: Handle) -> tuple[int, int]:
        raise self._lacks("doca_mmap_get_memrange")

    def doca_mmap_get_num_bufs(self, mmap: Handle) -> int:
        raise self._lacks("doca_mmap_get_num_bufs")

    def doca_mmap_rm_dev(self, mmap: Handle, dev: Handle) -> None:
        raise self._lacks("doca_mmap_rm_dev")

    def doca_mmap_set_dpa_memrange(
        self, mmap: Handle, dpa: Handle, dpa_addr: int, len: int
    ) -> None:
        raise self._lacks("doca_mmap_set_dpa_memrange")

    def doca_mmap_set_max_num_devices(self, mmap: Handle, max_num_devices: int) -> None:
        raise self._lacks("doca_mmap_set_max_num_devices")

    def doca_mmap_set_memrange(self, mmap: Handle, addr: HostBuffer, len: int) -> None:
        raise self._lacks("doca_mmap_set_memrange")

    def doca_mmap_set_permissions(self, mmap: Handle, access_mask: int) -> None:
        raise self._lacks("doca_mmap_set_permissions")

    def doca_mmap_start(self, mmap: Handle) -> None:
        raise self._lacks("doca_mmap_start")

    def doca_mmap_stop(self, mmap: Handle) -> None:
        raise self._lacks("doca_mmap_stop")

    def doca_buf_arr_create(self, num_elem: int) -> Handle:
        raise self._lacks("doca_buf_arr_create")

    def doca_buf_arr_destroy(self, buf_arr: Handle) -> None:
        raise self._lacks("doca_buf_arr_destroy")

    def doca_buf_arr_get_dpa_handle(self, buf_arr: Handle) -> int:
        raise self._lacks("doca_buf_arr_get_dpa_handle")

    def doca_buf_arr_set_params(
        self, buf_arr: Handle, mmap: Handle, elem_size: int, start_offset: int
    ) -> None:
        raise self._lacks("doca_buf_arr_set_params")

    def doca_buf_arr_set_target_dpa(self, buf_arr: Handle, dpa_handler: Handle) -> None:
        raise self._lacks("doca_buf_arr_set_target_dpa")

    def doca_buf_arr_start(self, buf_arr: Handle) -> None:
        raise self._lacks("doca_buf_arr_start")

    def doca_buf_arr_stop(self, buf_arr: Handle) -> None:
        raise self._lacks("doca_buf_arr_stop")

    def doca_buf_dec_refcount(self, buf: Handle) -> int:
        raise self._lacks("doca_buf_dec_refcount")

    def doca_buf_get_data(self, buf: Handle) -> int:
        raise self._lacks("doca_buf_get_data")

    def doca_buf_get_data_len(self, buf: Handle) -> int:
        raise self._lacks("doca_buf_get_data_len")

    def doca_buf_set_data(self, buf: Handle, data: HostBuffer, data_len: int) -> None:
        raise self._lacks("doca_buf_set_data")

    def doca_buf_inventory_buf_get_by_addr(
        self, inventory: Handle, mmap: Handle, addr: HostBuffer, len: int
    ) -> Handle:
        raise self._lacks("doca_buf_inventory_buf_get_by_addr")

    def doca_buf_inventory_buf_get_by_args(
        self,
        inventory: Handle,
        mmap: Handle,
        addr: HostBuffer,
        len: int,
        data: HostBuffer,
        data_len: int,
    ) -> Handle:
        raise self._lacks("doca_buf_inventory_buf_get_by_args")

    def doca_buf_inventory_buf_get_by_data(
        self, inventory: Handle, mmap: Handle, data: HostBuffer, data_len: int
    ) -> Handle:
        raise self._lacks("doca_buf_inventory_buf_get_by_data")

    def doca_buf_inventory_create(self, num_elements: int) -> Handle:
        raise self._lacks("doca_buf_inventory_create")

    def doca_buf_inventory_destroy(self, inventory: Handle) -> None:
        raise self._lacks("doca_buf_inventory_destroy")

    def doca_buf_inventory_start(self, inventory: Handle) -> None:
        raise self._lacks("doca_buf_inventory_start")

    def doca_buf_inventory_stop(self, inventory: Handle) -> None:
        raise self._lacks("doca_buf_inventory_stop")

    def doca_buf_get_head(self, buf: Handle) -> int:
        raise self._lacks("doca_buf_get_head")

    def doca_buf_get_len(self, buf: Handle) -> int:
        raise self._lacks("doca_buf_get_len")

    def doca_buf_reset_data_len(self, buf: Handle) -> None:
        raise self._lacks("doca_buf_reset_data_len")

    def doca_buf_set_data_len(self, buf: Handle, data_len: int) -> None:
        raise self._lacks("doca_buf_set_data_len")

    def doca_buf_inc_refcount(self, buf: Handle) -> int:
        raise self._lacks("doca_buf_inc_refcount")

    def doca_buf_get_refcount(self, buf: Handle) -> int:
        raise self._lacks("doca_buf_get_refcount")

    def doca_buf_get_next_in_list(self, buf: Handle) -> Handle:
        raise self._lacks("doca_buf_get_next_in_list")

    def doca_buf_get_list_len(self, buf: Handle) -> int:
        raise self._lacks("doca_buf_get_list_len")

    def doca_buf_chain_list(self, list1: Handle, list2: Handle) -> None:
        raise self._lacks("doca_buf_chain_list")

    def doca_buf_unchain_list(self, list1: Handle, list2: Handle) -> None:
        raise self._lacks("doca_buf_unchain_list")

    def doca_buf_pool_buf_alloc(self, buf_pool: Handle) -> Handle:
        raise self._lacks("doca_buf_pool_buf_alloc")

    def doca_buf_pool_create(self, num_elements: int, element_size: int, mmap: Handle) -> Handle:
        raise self._lacks("doca_buf_pool_create")

    def doca_buf_pool_destroy(self, buf_pool: Handle) -> None:
        raise self._lacks("doca_buf_pool_destroy")

    def doca_buf_pool_start(self, buf_pool: Handle) -> None:
        raise self._lacks("doca_buf_pool_start")

    def doca_buf_pool_stop(self, buf_pool: Handle) -> None:
        raise self._lacks("doca_buf_pool_stop")

    def doca_pe_clear_notification(self, pe: Handle, handle: int) -> None:
        raise self._lacks("doca_pe_clear_notification")

    def doca_pe_connect_ctx(self, pe: Handle, ctx: Handle) -> None:
        raise self._lacks("doca_pe_connect_ctx")

    def doca_pe_create(self) -> Handle:
        raise self._lacks("doca_pe_create")

    def doca_pe_destroy(self, pe: Handle) -> None:
        raise self._lacks("doca_pe_destroy")

    def doca_pe_get_notification_handle(self, pe: Handle) -> int:
        raise self._lacks("doca_pe_get_notification_handle")

    def doca_pe_get_num_inflight_tasks(self, pe: Handle) -> int:
        raise self._lacks("doca_pe_get_num_inflight_tasks")

    def doca_pe_progress(self, pe: Handle) -> int:
        raise self._lacks("doca_pe_progress")

    def doca_pe_request_notification(self, pe: Handle) -> None:
        raise self._lacks("doca_pe_request_notification")

    def doca_pe_set_event_mode(self, pe: Handle, event_mode: int) -> None:
        raise self._lacks("doca_pe_set_event_mode")

    def doca_task_free(self, task: Handle) -> None:
        raise self._lacks("doca_task_free")

    def doca_task_get_ctx(self, task: Handle) -> Handle:
        raise self._lacks("doca_task_get_ctx")

    def doca_task_get_status(self, task: Handle) -> None:
        raise self._lacks("doca_task_get_status")

    def doca_task_get_user_data(self, task: Handle) -> int:
        raise self._lacks("doca_task_get_user_data")

    def doca_task_set_user_data(self, task: Handle, user_data: int) -> None:
        raise self._lacks("doca_task_set_user_data")

    def doca_task_submit(self, task: Handle) -> None:
        raise self._lacks("doca_task_submit")

    def doca_task_submit_ex(self, task: Handle, flags: int) -> None:
        raise self._lacks("doca_task_submit_ex")

    def doca_task_try_submit(self, task: Handle) -> None:
        raise self._lacks("doca_task_try_submit")

    def doca_rdma_cap_task_send_is_supported(self, devinfo: Handle) -> None:
        raise self._lacks("doca_rdma_cap_task_send_is_supported")

    def doca_rdma_set_gid_index(self, rdma: Handle, gid_index: int) -> None:
        raise self._lacks("doca_rdma_set_gid_index")

    def doca_rdma_set_grh_enabled(self, rdma: Handle, grh_enabled: int) -> None:
        raise self._lacks("doca_rdma_set_grh_enabled")

    def doca_rdma_set_max_num_connections(self, rdma: Handle, max_num_connections: int) -> None:
        raise self._lacks("doca_rdma_set_max_num_connections")

    def doca_rdma_set_permissions(self, rdma: Handle, permissions: int) -> None:
        raise self._lacks("doca_rdma_set_permissions")

    def doca_rdma_set_recv_queue_size(self, rdma: Handle, recv_queue_size: int) -> None:
        raise self._lacks("doca_rdma_set_recv_queue_size")

    def doca_rdma_task_receive_set_dst_buf_list_len(self, rdma: Handle, buf_list_len: int) -> None:
        raise self._lacks("doca_rdma_task_receive_set_dst_buf_list_len")

    def doca_rdma_as_ctx(self, rdma: Handle) -> Handle:
        raise self._lacks("doca_rdma_as_ctx")

    def doca_rdma_connect(
        self, rdma: Handle, remote_rdma_conn_details: bytes, rdma_connection: Handle
    ) -> None:
        raise self._lacks("doca_rdma_connect")

    def doca_rdma_connection_get_id(self, rdma_connection: Handle) -> int:
        raise self._lacks("doca_rdma_connection_get_id")

    def doca_rdma_create(self, dev: Handle) -> Handle:
        raise self._lacks("doca_rdma_create")

    def doca_rdma_destroy(self, rdma: Handle) -> None:
        raise self._lacks("doca_rdma_destroy")

    def doca_rdma_dpa_completion_attach(self, rdma: Handle, dpa_comp: Handle) -> None:
        raise self._lacks("doca_rdma_dpa_completion_attach")

    def doca_rdma_export(self, rdma: Handle) -> tuple[bytes, Handle]:
        raise self._lacks("doca_rdma_export")

    def doca_rdma_get_dpa_handle(self, rdma: Handle) -> int:
        raise self._lacks("doca_rdma_get_dpa_handle")

    def doca_rdma_bridge_get_dev_pd(self, dev: Handle) -> Handle:
        raise self._lacks("doca_rdma_bridge_get_dev_pd")

    def doca_rdma_bridge_open_dev_from_pd(self, pd: Handle) -> Handle:
        raise self._lacks("doca_rdma_bridge_open_dev_from_pd")

    def doca_rdma_bridge_get_buf_mkey(self, buf: Handle, dev: Handle) -> int:
        raise self._lacks("doca_rdma_bridge_get_buf_mkey")

    def doca_rdma_connection_disconnect(self, rdma_connection: Handle) -> None:
        raise self._lacks("doca_rdma_connection_disconnect")

    def doca_rdma_set_send_queue_size(self, rdma: Handle, send_queue_size: int) -> None:
        raise self._lacks("doca_rdma_set_send_queue_size")

    def doca_rdma_set_max_send_buf_list_len(self, rdma: Handle, max_send_buf_list_len: int) -> None:
        raise self._lacks("doca_rdma_set_max_send_buf_list_len")

    def doca_rdma_set_transport_type(self, rdma: Handle, transport_type: int) -> None:
        raise self._lacks("doca_rdma_set_transport_type")

    def doca_rdma_set_mtu(self, rdma: Handle, mtu: int) -> None:
        raise self._lacks("doca_rdma_set_mtu")

    def doca_rdma_set_rnr_retry_count(self, rdma: Handle, rnr_retry_count: int) -> None:
        raise self._lacks("doca_rdma_set_rnr_retry_count")

    def doca_rdma_cap_task_receive_is_supported(self, devinfo: Handle) -> None:
        raise self._lacks("doca_rdma_cap_task_receive_is_supported")

    def doca_rdma_task_receive_set_conf(
        self,
        rdma: Handle,
        successful_task_completion_cb: Callable[[Handle, int, int], object] | None,
        error_task_completion_cb: Callable[[Handle, int, int], object] | None,
        num_tasks: int,
    ) -> None:
        raise self._lacks("doca_rdma_task_receive_set_conf")

    def doca_rdma_task_receive_allocate_init(
        self, rdma: Handle, dst_buf: Handle, user_data: int
    ) -> Handle:
        raise self._lacks("doca_rdma_task_receive_allocate_init")

    def doca_rdma_task_receive_as_task(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_receive_as_task")

    def doca_rdma_task_receive_set_dst_buf(self, task: Handle, dst_buf: Handle) -> None:
        raise self._lacks("doca_rdma_task_receive_set_dst_buf")

    def doca_rdma_task_receive_get_dst_buf(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_receive_get_dst_buf")

    def doca_rdma_task_receive_get_result_opcode(self, task: Handle) -> int:
        raise self._lacks("doca_rdma_task_receive_get_result_opcode")

    def doca_rdma_task_receive_get_result_len(self, task: Handle) -> int:
        raise self._lacks("doca_rdma_task_receive_get_result_len")

    def doca_rdma_task_receive_get_result_immediate_data(self, task: Handle) -> int:
        raise self._lacks("doca_rdma_task_receive_get_result_immediate_data")

    def doca_rdma_task_receive_get_result_rdma_connection(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_receive_get_result_rdma_connection")

    def doca_rdma_task_send_set_conf(
        self,
        rdma: Handle,
        successful_task_completion_cb: Callable[[Handle, int, int], object] | None,
        error_task_completion_cb: Callable[[Handle, int, int], object] | None,
        num_tasks: int,
    ) -> None:
        raise self._lacks("doca_rdma_task_send_set_conf")

    def doca_rdma_task_send_allocate_init(
        self, rdma: Handle, rdma_connection: Handle, src_buf: Handle, user_data: int
    ) -> Handle:
        raise self._lacks("doca_rdma_task_send_allocate_init")

    def doca_rdma_task_send_as_task(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_send_as_task")

    def doca_rdma_task_send_set_src_buf(self, task: Handle, src_buf: Handle) -> None:
        raise self._lacks("doca_rdma_task_send_set_src_buf")

    def doca_rdma_task_send_get_src_buf(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_send_get_src_buf")

    def doca_rdma_cap_task_send_imm_is_supported(self, devinfo: Handle) -> None:
        raise self._lacks("doca_rdma_cap_task_send_imm_is_supported")

    def doca_rdma_task_send_imm_set_conf(
        self,
        rdma: Handle,
        successful_task_completion_cb: Callable[[Handle, int, int], object] | None,
        error_task_completion_cb: Callable[[Handle, int, int], object] | None,
        num_tasks: int,
    ) -> None:
        raise self._lacks("doca_rdma_task_send_imm_set_conf")

    def doca_rdma_task_send_imm_allocate_init(
        self,
        rdma: Handle,
        rdma_connection: Handle,
        src_buf: Handle,
        immediate_data: int,
        user_data: int,
    ) -> Handle:
        raise self._lacks("doca_rdma_task_send_imm_allocate_init")

    def doca_rdma_task_send_imm_as_task(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_send_imm_as_task")

    def doca_rdma_task_send_imm_set_src_buf(self, task: Handle, src_buf: Handle) -> None:
        raise self._lacks("doca_rdma_task_send_imm_set_src_buf")

    def doca_rdma_task_send_imm_set_immediate_data(self, task: Handle, immediate_data: int) -> None:
        raise self._lacks("doca_rdma_task_send_imm_set_immediate_data")

    def doca_rdma_task_send_imm_get_src_buf(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_send_imm_get_src_buf")

    def doca_rdma_cap_task_read_is_supported(self, devinfo: Handle) -> None:
        raise self._lacks("doca_rdma_cap_task_read_is_supported")

    def doca_rdma_task_read_set_conf(
        self,
        rdma: Handle,
        successful_task_completion_cb: Callable[[Handle, int, int], object] | None,
        error_task_completion_cb: Callable[[Handle, int, int], object] | None,
        num_tasks: int,
    ) -> None:
        raise self._lacks("doca_rdma_task_read_set_conf")

    def doca_rdma_task_read_allocate_init(
        self,
        rdma: Handle,
        rdma_connection: Handle,
        src_buf: Handle,
        dst_buf: Handle,
        user_data: int,
    ) -> Handle:
        raise self._lacks("doca_rdma_task_read_allocate_init")

    def doca_rdma_task_read_as_task(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_read_as_task")

    def doca_rdma_task_read_set_src_buf(self, task: Handle, src_buf: Handle) -> None:
        raise self._lacks("doca_rdma_task_read_set_src_buf")

    def doca_rdma_task_read_set_dst_buf(self, task: Handle, dst_buf: Handle) -> None:
        raise self._lacks("doca_rdma_task_read_set_dst_buf")

    def doca_rdma_task_read_get_src_buf(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_read_get_src_buf")

    def doca_rdma_task_read_get_dst_buf(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_read_get_dst_buf")

    def doca_rdma_task_read_get_result_len(self, task: Handle) -> int:
        raise self._lacks("doca_rdma_task_read_get_result_len")

    def doca_rdma_cap_task_write_is_supported(self, devinfo: Handle) -> None:
        raise self._lacks("doca_rdma_cap_task_write_is_supported")

    def doca_rdma_task_write_set_conf(
        self,
        rdma: Handle,
        successful_task_completion_cb: Callable[[Handle, int, int], object] | None,
        error_task_completion_cb: Callable[[Handle, int, int], object] | None,
        num_tasks: int,
    ) -> None:
        raise self._lacks("doca_rdma_task_write_set_conf")

    def doca_rdma_task_write_allocate_init(
        self,
        rdma: Handle,
        rdma_connection: Handle,
        src_buf: Handle,
        dst_buf: Handle,
        user_data: int,
    ) -> Handle:
        raise self._lacks("doca_rdma_task_write_allocate_init")

    def doca_rdma_task_write_as_task(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_write_as_task")

    def doca_rdma_task_write_set_src_buf(self, task: Handle, src_buf: Handle) -> None:
        raise self._lacks("doca_rdma_task_write_set_src_buf")

    def doca_rdma_task_write_set_dst_buf(self, task: Handle, dst_buf: Handle) -> None:
        raise self._lacks("doca_rdma_task_write_set_dst_buf")

    def doca_rdma_task_write_get_src_buf(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_write_get_src_buf")

    def doca_rdma_task_write_get_dst_buf(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_write_get_dst_buf")

    def doca_rdma_cap_task_write_imm_is_supported(self, devinfo: Handle) -> None:
        raise self._lacks("doca_rdma_cap_task_write_imm_is_supported")

    def doca_rdma_task_write_imm_set_conf(
        self,
        rdma: Handle,
        successful_task_completion_cb: Callable[[Handle, int, int], object] | None,
        error_task_completion_cb: Callable[[Handle, int, int], object] | None,
        num_tasks: int,
    ) -> None:
        raise self._lacks("doca_rdma_task_write_imm_set_conf")

    def doca_rdma_task_write_imm_allocate_init(
        self,
        rdma: Handle,
        rdma_connection: Handle,
        src_buf: Handle,
        dst_buf: Handle,
        immediate_data: int,
        user_data: int,
    ) -> Handle:
        raise self._lacks("doca_rdma_task_write_imm_allocate_init")

    def doca_rdma_task_write_imm_as_task(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_write_imm_as_task")

    def doca_rdma_task_write_imm_set_src_buf(self, task: Handle, src_buf: Handle) -> None:
        raise self._lacks("doca_rdma_task_write_imm_set_src_buf")

    def doca_rdma_task_write_imm_set_dst_buf(self, task: Handle, dst_buf: Handle) -> None:
        raise self._lacks("doca_rdma_task_write_imm_set_dst_buf")

    def doca_rdma_task_write_imm_set_immediate_data(
        self, task: Handle, immediate_data: int
    ) -> None:
        raise self._lacks("doca_rdma_task_write_imm_set_immediate_data")

    def doca_rdma_task_write_imm_get_src_buf(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_write_imm_get_src_buf")

    def doca_rdma_task_write_imm_get_dst_buf(self, task: Handle) -> Handle:
        raise self._lacks("doca_rdma_task_write_imm_get_dst_buf")

    def mlx5dv_dr_domain_create(self, ctx: Handle, type: int) -> Handle:
        raise self._lacks("mlx5dv_dr_domain_create")

    def mlx5dv_dr_domain_destroy(self, domain: Handle) -> None:
        raise self._lacks("mlx5dv_dr_domain_destroy")

    def mlx5dv_dr_domain_sync(self, domain: Handle, flags: int) -> None:
        raise self._lacks("mlx5dv_dr_domain_sync")

    def mlx5dv_dr_table_create(self, domain: Handle, level: int) -> Handle:
        raise self._lacks("mlx5dv_dr_table_create")

    def mlx5dv_dr_table_destroy(self, table: Handle) -> None:
        raise self._lacks("mlx5dv_dr_table_destroy")

    def mlx5dv_dr_matcher_create(
        self, table: Handle, priority: int, match_criteria_enable: int, mask: bytes
    ) -> Handle:
        raise self._lacks("mlx5dv_dr_matcher_create")

    def mlx5dv_dr_matcher_destroy(self, matcher: Handle) -> None:
        raise self._lacks("mlx5dv_dr_matcher_destroy")

    def mlx5dv_dr_rule_create(
        self, matcher: Handle, value: bytes, actions: Sequence[Handle]
    ) -> Handle:
        raise self._lacks("mlx5dv_dr_rule_create")

    def mlx5dv_dr_rule_destroy(self, rule: Handle) -> None:
        raise self._lacks("mlx5dv_dr_rule_destroy")

    def mlx5dv_dr_action_create_dest_devx_tir(self, devx_obj: Handle) -> Handle:
        raise self._lacks("mlx5dv_dr_action_create_dest_devx_tir")

    def mlx5dv_dr_action_create_dest_table(self, table: Handle) -> Handle:
        raise self._lacks("mlx5dv_dr_action_create_dest_table")

    def mlx5dv_dr_action_create_dest_vport(self, domain: Handle, vport: int) -> Handle:
        raise self._lacks("mlx5dv_dr_action_create_dest_vport")

    def mlx5dv_dr_action_create_drop(self) -> Handle:
        raise self._lacks("mlx5dv_dr_action_create_drop")

    def mlx5dv_dr_action_create_default_miss(self) -> Handle:
        raise self._lacks("mlx5dv_dr_action_create_default_miss")

    def mlx5dv_dr_action_create_tag(self, tag_value: int) -> Handle:
        raise self._lacks("mlx5dv_dr_action_create_tag")

    def mlx5dv_dr_action_destroy(self, action: Handle) -> None:
        raise self._lacks("mlx5dv_dr_action_destroy")

    def doca_sync_event_cap_is_export_to_dpa_supported(self, devinfo: Handle) -> None:
        raise self._lacks("doca_sync_event_cap_is_export_to_dpa_supported")

    def doca_sync_event_cap_is_export_to_remote_net_supported(self, devinfo: Handle) -> None:
        raise self._lacks("doca_sync_event_cap_is_export_to_remote_net_supported")

    def doca_sync_event_cap_remote_net_is_create_from_export_supported(
        self, devinfo: Handle
    ) -> None:
        raise self._lacks("doca_sync_event_cap_remote_net_is_create_from_export_supported")

    def doca_sync_event_cap_remote_net_is_export_to_dpa_supported(self, devinfo: Handle) -> None:
        raise self._lacks("doca_sync_event_cap_remote_net_is_export_to_dpa_supported")

    def doca_sync_event_export_to_remote_net(self, event: Handle) -> bytes:
        raise self._lacks("doca_sync_event_export_to_remote_net")

    def doca_sync_event_remote_net_create_from_export(self, dev: Handle, data: bytes) -> Handle:
        raise self._lacks("doca_sync_event_remote_net_create_from_export")

    def doca_sync_event_remote_net_destroy(self, event: Handle) -> None:
        raise self._lacks("doca_sync_event_remote_net_destroy")

    def doca_sync_event_remote_net_get_dpa_handle(self, event: Handle, dpa: Handle) -> int:
        raise self._lacks("doca_sync_event_remote_net_get_dpa_handle")

    def doca_sync_event_get(self, event: Handle) -> int:
        raise self._lacks("doca_sync_event_get")

    def doca_sync_event_update_add(self, event: Handle, value: int) -> int:
        raise self._lacks("doca_sync_event_update_add")

    def doca_sync_event_update_set(self, event: Handle, value: int) -> None:
        raise self._lacks("doca_sync_event_update_set")

    def doca_sync_event_wait_eq(self, event: Handle, value: int, mask: int) -> None:
        raise self._lacks("doca_sync_event_wait_eq")

    def doca_sync_event_wait_eq_yield(self, event: Handle, value: int, mask: int) -> None:
        raise self._lacks("doca_sync_event_wait_eq_yield")

    def doca_sync_event_wait_gt(self, event: Handle, value: int, mask: int) -> None:
        raise self._lacks("doca_sync_event_wait_gt")

    def doca_sync_event_wait_gt_yield(self, event: Handle, value: int, mask: int) -> None:
        raise self._lacks("doca_sync_event_wait_gt_yield")

    def doca_sync_event_wait_neq(self, event: Handle, value: int, mask: int) -> None:
        raise self._lacks("doca_sync_event_wait_neq")

    def doca_sync_event_wait_neq_yield(self, event: Handle, value: int, mask: int) -> None:
        raise self._lacks("doca_sync_event_wait_neq_yield")

    def doca_sync_event_add_publisher_location_cpu(self, event: Handle, dev: Handle) -> None:
        raise self._lacks("doca_sync_event_add_publisher_location_cpu")

    def doca_sync_event_add_publisher_location_dpa(self, event: Handle, dpa: Handle) -> None:
        raise self._lacks("doca_sync_event_add_publisher_location_dpa")

    def doca_sync_event_add_publisher_location_remote_net(self, event: Handle) -> None:
        raise self._lacks("doca_sync_event_add_publisher_location_remote_net")

    def doca_sync_event_add_subscriber_location_cpu(self, event: Handle, dev: Handle) -> None:
        raise self._lacks("doca_sync_event_add_subscriber_location_cpu")

    def doca_sync_event_add_subscriber_location_dpa(self, event: Handle, dpa: Handle) -> None:
        raise self._lacks("doca_sync_event_add_subscriber_location_dpa")

    def doca_sync_event_as_ctx(self, event: Handle) -> Handle:
        raise self._lacks("doca_sync_event_as_ctx")

    def doca_sync_event_create(self) -> Handle:
        raise self._lacks("doca_sync_event_create")

    def doca_sync_event_destroy(self, event: Handle) -> None:
        raise self._lacks("doca_sync_event_destroy")

    def doca_sync_event_get_dpa_handle(self, event: Handle, dpa: Handle) -> int:
        raise self._lacks("doca_sync_event_get_dpa_handle")

    def doca_sync_event_set_doca_buf(self, event: Handle, buf: Handle) -> None:
        raise self._lacks("doca_sync_event_set_doca_buf")

    def doca_sync_event_start(self, event: Handle) -> None:
        raise self._lacks("doca_sync_event_start")

    def doca_sync_event_stop(self, event: Handle) -> None:
        raise self._lacks("doca_sync_event_stop")

    def doca_uar_destroy(self, uar: Handle) -> None:
        raise self._lacks("doca_uar_destroy")

    def doca_uar_dpa_create(self, dpa: Handle) -> Handle:
        raise self._lacks("doca_uar_dpa_create")

    def doca_umem_destroy(self, umem_obj: Handle) -> None:
        raise self._lacks("doca_umem_destroy")

    def doca_umem_dpa_create(
        self, dpa: Handle, address: int, size: int, access_flags: int
    ) -> Handle:
        raise self._lacks("doca_umem_dpa_create")

    def doca_verbs_context_create(self, devinfo: Handle, flags: int) -> Handle:
        raise self._lacks("doca_verbs_context_create")

    def doca_verbs_context_destroy(self, verbs_context: Handle) -> None:
        raise self._lacks("doca_verbs_context_destroy")

    def doca_verbs_pd_as_doca_dev(self, verbs_pd: Handle) -> Handle:
        raise self._lacks("doca_verbs_pd_as_doca_dev")

    def doca_verbs_pd_create(self, verbs_context: Handle) -> Handle:
        raise self._lacks("doca_verbs_pd_create")

    def doca_verbs_pd_destroy(self, verbs_pd: Handle) -> None:
        raise self._lacks("doca_verbs_pd_destroy")

    def doca_verbs_bridge_get_ibv_ctx(self, verbs_context: Handle) -> Handle:
        raise self._lacks("doca_verbs_bridge_get_ibv_ctx")

    def doca_verbs_bridge_verbs_context_import(self, ibv_ctx: Handle, flags: int) -> Handle:
        raise self._lacks("doca_verbs_bridge_verbs_context_import")

    def doca_verbs_bridge_verbs_pd_get_ibv_pd(self, verbs_pd: Handle) -> Handle:
        raise self._lacks("doca_verbs_bridge_verbs_pd_get_ibv_pd")

    def doca_verbs_bridge_verbs_pd_import(self, pd: Handle) -> Handle:
        raise self._lacks("doca_verbs_bridge_verbs_pd_import")

    def doca_verbs_query_device(self, context: Handle) -> Handle:
        raise self._lacks("doca_verbs_query_device")

    def doca_verbs_device_attr_free(self, verbs_device_attr: Handle) -> None:
        raise self._lacks("doca_verbs_device_attr_free")

    def doca_verbs_device_attr_get_atomic_cap(self, verbs_device_attr: Handle) -> int:
        raise self._lacks("doca_verbs_device_attr_get_atomic_cap")

    def doca_verbs_device_attr_get_is_dpa_external_datapath_supported(
        self, verbs_device_attr: Handle
    ) -> None:
        raise self._lacks("doca_verbs_device_attr_get_is_dpa_external_datapath_supported")

    def doca_verbs_device_attr_get_is_qp_type_supported(
        self, verbs_device_attr: Handle, qp_type: int
    ) -> None:
        raise self._lacks("doca_verbs_device_attr_get_is_qp_type_supported")

    def doca_verbs_device_attr_get_max_cqe(self, verbs_device_attr: Handle) -> int:
        raise self._lacks("doca_verbs_device_attr_get_max_cqe")

    def doca_verbs_device_attr_get_max_qp(self, verbs_device_attr: Handle) -> int:
        raise self._lacks("doca_verbs_device_attr_get_max_qp")

    def doca_verbs_device_attr_get_max_qp_init_rd_atom(self, verbs_device_attr: Handle) -> int:
        raise self._lacks("doca_verbs_device_attr_get_max_qp_init_rd_atom")

    def doca_verbs_device_attr_get_max_qp_rd_atom(self, verbs_device_attr: Handle) -> int:
        raise self._lacks("doca_verbs_device_attr_get_max_qp_rd_atom")

    def doca_verbs_device_attr_get_max_qp_wr(self, verbs_device_attr: Handle) -> int:
        raise self._lacks("doca_verbs_device_attr_get_max_qp_wr")

    def doca_verbs_device_attr_get_max_sge(self, verbs_device_attr: Handle) -> int:
        raise self._lacks("doca_verbs_device_attr_get_max_sge")

    def doca_verbs_device_attr_get_max_srq(self, verbs_device_attr: Handle) -> int:
        raise self._lacks("doca_verbs_device_attr_get_max_srq")

    def doca_verbs_device_attr_get_max_srq_sge(self, verbs_device_attr: Handle) -> int:
        raise self._lacks("doca_verbs_device_attr_get_max_srq_sge")

    def doca_verbs_device_attr_get_max_srq_wr(self, verbs_device_attr: Handle) -> int:
        raise self._lacks("doca_verbs_device_attr_get_max_srq_wr")

    def doca_verbs_ah_attr_create(self, verbs_context: Handle) -> Handle:
        raise self._lacks("doca_verbs_ah_attr_create")

    def doca_verbs_ah_attr_destroy(self, verbs_ah_attr: Handle) -> None:
        raise self._lacks("doca_verbs_ah_attr_destroy")

    def doca_verbs_ah_attr_set_addr_type(self, verbs_ah_attr: Handle, addr_type: int) -> None:
        raise self._lacks("doca_verbs_ah_attr_set_addr_type")

    def doca_verbs_ah_attr_set_dlid(self, verbs_ah_attr: Handle, dlid: int) -> None:
        raise self._lacks("doca_verbs_ah_attr_set_dlid")

    def doca_verbs_ah_attr_set_gid(self, verbs_ah_attr: Handle, gid: bytes) -> None:
        raise self._lacks("doca_verbs_ah_attr_set_gid")

    def doca_verbs_ah_attr_set_hop_limit(self, verbs_ah_attr: Handle, hop_limit: int) -> None:
        raise self._lacks("doca_verbs_ah_attr_set_hop_limit")

    def doca_verbs_ah_attr_set_sgid_index(self, verbs_ah_attr: Handle, sgid_index: int) -> None:
        raise self._lacks("doca_verbs_ah_attr_set_sgid_index")

    def doca_verbs_ah_attr_set_sl(self, verbs_ah_attr: Handle, sl: int) -> None:
        raise self._lacks("doca_verbs_ah_attr_set_sl")

    def doca_verbs_ah_attr_set_static_rate(self, verbs_ah_attr: Handle, static_rate: int) -> None:
        raise self._lacks("doca_verbs_ah_attr_set_static_rate")

    def doca_verbs_ah_attr_set_traffic_class(
        self, verbs_ah_attr: Handle, traffic_class: int
    ) -> None:
        raise self._lacks("doca_verbs_ah_attr_set_traffic_class")

    def doca_verbs_ah_attr_set_udp_sport(self, verbs_ah_attr: Handle, udp_sport: int) -> None:
        raise self._lacks("doca_verbs_ah_attr_set_udp_sport")

    def doca_verbs_qp_init_attr_create(self) -> Handle:
        raise self._lacks("doca_verbs_qp_init_attr_create")

    def doca_verbs_qp_init_attr_destroy(self, verbs_qp_init_attr: Handle) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_destroy")

    def doca_verbs_qp_init_attr_get_rq_wr(self, verbs_qp_init_attr: Handle) -> int:
        raise self._lacks("doca_verbs_qp_init_attr_get_rq_wr")

    def doca_verbs_qp_init_attr_get_sq_wr(self, verbs_qp_init_attr: Handle) -> int:
        raise self._lacks("doca_verbs_qp_init_attr_get_sq_wr")

    def doca_verbs_qp_init_attr_set_dpa(self, verbs_qp_init_attr: Handle, dpa_ctx: Handle) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_dpa")

    def doca_verbs_qp_init_attr_set_external_datapath_en(
        self, verbs_qp_init_attr: Handle, external_datapath_en: int
    ) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_external_datapath_en")

    def doca_verbs_qp_init_attr_set_external_dbr_umem(
        self, verbs_qp_init_attr: Handle, external_dbr_umem: Handle, external_dbr_umem_offset: int
    ) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_external_dbr_umem")

    def doca_verbs_qp_init_attr_set_external_uar(
        self, verbs_qp_init_attr: Handle, external_uar: Handle
    ) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_external_uar")

    def doca_verbs_qp_init_attr_set_external_umem(
        self, verbs_qp_init_attr: Handle, external_umem: Handle, external_umem_offset: int
    ) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_external_umem")

    def doca_verbs_qp_init_attr_set_max_inline_data(
        self, verbs_qp_init_attr: Handle, max_inline_data: int
    ) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_max_inline_data")

    def doca_verbs_qp_init_attr_set_pd(self, verbs_qp_init_attr: Handle, pd: Handle) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_pd")

    def doca_verbs_qp_init_attr_set_qp_type(self, verbs_qp_init_attr: Handle, qp_type: int) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_qp_type")

    def doca_verbs_qp_init_attr_set_receive_dpa_completion(
        self, verbs_qp_init_attr: Handle, receive_dpa_completion: Handle
    ) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_receive_dpa_completion")

    def doca_verbs_qp_init_attr_set_receive_max_sges(
        self, verbs_qp_init_attr: Handle, receive_max_sges: int
    ) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_receive_max_sges")

    def doca_verbs_qp_init_attr_set_rq_wr(self, verbs_qp_init_attr: Handle, rq_wr: int) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_rq_wr")

    def doca_verbs_qp_init_attr_set_send_dpa_completion(
        self, verbs_qp_init_attr: Handle, send_dpa_completion: Handle
    ) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_send_dpa_completion")

    def doca_verbs_qp_init_attr_set_send_max_sges(
        self, verbs_qp_init_attr: Handle, send_max_sges: int
    ) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_send_max_sges")

    def doca_verbs_qp_init_attr_set_sq_sig_all(
        self, verbs_qp_init_attr: Handle, sq_sig_all: int
    ) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_sq_sig_all")

    def doca_verbs_qp_init_attr_set_sq_wr(self, verbs_qp_init_attr: Handle, sq_wr: int) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_sq_wr")

    def doca_verbs_qp_init_attr_set_srq(self, verbs_qp_init_attr: Handle, srq: Handle) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_srq")

    def doca_verbs_qp_init_attr_set_user_index(
        self, verbs_qp_init_attr: Handle, user_index: int
    ) -> None:
        raise self._lacks("doca_verbs_qp_init_attr_set_user_index")

    def doca_verbs_qp_attr_create(self) -> Handle:
        raise self._lacks("doca_verbs_qp_attr_create")

    def doca_verbs_qp_attr_destroy(self, verbs_qp_attr: Handle) -> None:
        raise self._lacks("doca_verbs_qp_attr_destroy")

    def doca_verbs_qp_attr_get_current_state(self, verbs_qp_attr: Handle) -> int:
        raise self._lacks("doca_verbs_qp_attr_get_current_state")

    def doca_verbs_qp_attr_set_ack_timeout(self, verbs_qp_attr: Handle, ack_timeout: int) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_ack_timeout")

    def doca_verbs_qp_attr_set_ah_attr(self, verbs_qp_attr: Handle, ah_attr: Handle) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_ah_attr")

    def doca_verbs_qp_attr_set_allow_remote_read(
        self, verbs_qp_attr: Handle, allow_remote_read: int
    ) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_allow_remote_read")

    def doca_verbs_qp_attr_set_allow_remote_write(
        self, verbs_qp_attr: Handle, allow_remote_write: int
    ) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_allow_remote_write")

    def doca_verbs_qp_attr_set_atomic_mode(self, verbs_qp_attr: Handle, atomic_mode: int) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_atomic_mode")

    def doca_verbs_qp_attr_set_current_state(
        self, verbs_qp_attr: Handle, current_state: int
    ) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_current_state")

    def doca_verbs_qp_attr_set_dest_qp_num(self, verbs_qp_attr: Handle, dest_qp_num: int) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_dest_qp_num")

    def doca_verbs_qp_attr_set_max_dest_rd_atomic(
        self, verbs_qp_attr: Handle, max_dest_rd_atomic: int
    ) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_max_dest_rd_atomic")

    def doca_verbs_qp_attr_set_max_rd_atomic(
        self, verbs_qp_attr: Handle, max_rd_atomic: int
    ) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_max_rd_atomic")

    def doca_verbs_qp_attr_set_min_rnr_timer(
        self, verbs_qp_attr: Handle, min_rnr_timer: int
    ) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_min_rnr_timer")

    def doca_verbs_qp_attr_set_next_state(self, verbs_qp_attr: Handle, next_state: int) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_next_state")

    def doca_verbs_qp_attr_set_path_mtu(self, verbs_qp_attr: Handle, path_mtu: int) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_path_mtu")

    def doca_verbs_qp_attr_set_pkey_index(self, verbs_qp_attr: Handle, pkey_index: int) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_pkey_index")

    def doca_verbs_qp_attr_set_port_num(self, verbs_qp_attr: Handle, port_num: int) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_port_num")

    def doca_verbs_qp_attr_set_retry_cnt(self, verbs_qp_attr: Handle, retry_cnt: int) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_retry_cnt")

    def doca_verbs_qp_attr_set_rnr_retry(self, verbs_qp_attr: Handle, rnr_retry: int) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_rnr_retry")

    def doca_verbs_qp_attr_set_rq_psn(self, verbs_qp_attr: Handle, rq_psn: int) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_rq_psn")

    def doca_verbs_qp_attr_set_sq_psn(self, verbs_qp_attr: Handle, sq_psn: int) -> None:
        raise self._lacks("doca_verbs_qp_attr_set_sq_psn")

    def doca_verbs_qp_create(self, verbs_context: Handle, verbs_qp_init_attr: Handle) -> Handle:
        raise self._lacks("doca_verbs_qp_create")

    def doca_verbs_qp_destroy(self, verbs_qp: Handle) -> None:
        raise self._lacks("doca_verbs_qp_destroy")

    def doca_verbs_qp_get_dpa_handle(self, verbs_qp: Handle, dpa_ctx: Handle) -> int:
        raise self._lacks("doca_verbs_qp_get_dpa_handle")

    def doca_verbs_qp_get_qpn(self, verbs_qp: Handle) -> int:
        raise self._lacks("doca_verbs_qp_get_qpn")

    def doca_verbs_qp_modify(self, verbs_qp: Handle, verbs_qp_attr: Handle, attr_mask: int) -> None:
        raise self._lacks("doca_verbs_qp_modify")

    def doca_verbs_qp_query(
        self, verbs_qp: Handle, verbs_qp_attr: Handle, verbs_qp_init_attr: Handle
    ) -> int:
        raise self._lacks("doca_verbs_qp_query")

    def doca_verbs_srq_init_attr_create(self) -> Handle:
        raise self._lacks("doca_verbs_srq_init_attr_create")

    def doca_verbs_srq_init_attr_destroy(self, verbs_srq_init_attr: Handle) -> None:
        raise self._lacks("doca_verbs_srq_init_attr_destroy")

    def doca_verbs_srq_init_attr_set_dpa(
        self, verbs_srq_init_attr: Handle, dpa_ctx: Handle
    ) -> None:
        raise self._lacks("doca_verbs_srq_init_attr_set_dpa")

    def doca_verbs_srq_init_attr_set_external_datapath_en(
        self, verbs_srq_init_attr: Handle, external_datapath_en: int
    ) -> None:
        raise self._lacks("doca_verbs_srq_init_attr_set_external_datapath_en")

    def doca_verbs_srq_init_attr_set_external_dbr_umem(
        self, verbs_srq_init_attr: Handle, external_dbr_umem: Handle, external_dbr_umem_offset: int
    ) -> None:
        raise self._lacks("doca_verbs_srq_init_attr_set_external_dbr_umem")

    def doca_verbs_srq_init_attr_set_external_umem(
        self, verbs_srq_init_attr: Handle, external_umem: Handle, external_umem_offset: int
    ) -> None:
        raise self._lacks("doca_verbs_srq_init_attr_set_external_umem")

    def doca_verbs_srq_init_attr_set_pd(self, verbs_srq_init_attr: Handle, pd: Handle) -> None:
        raise self._lacks("doca_verbs_srq_init_attr_set_pd")

    def doca_verbs_srq_init_attr_set_receive_max_sges(
        self, verbs_srq_init_attr: Handle, receive_max_sges: int
    ) -> None:
        raise self._lacks("doca_verbs_srq_init_attr_set_receive_max_sges")

    def doca_verbs_srq_init_attr_set_srq_wr(self, verbs_srq_init_attr: Handle, srq_wr: int) -> None:
        raise self._lacks("doca_verbs_srq_init_attr_set_srq_wr")

    def doca_verbs_srq_init_attr_set_type(self, verbs_srq_init_attr: Handle, srq_type: int) -> None:
        raise self._lacks("doca_verbs_srq_init_attr_set_type")

    def doca_verbs_srq_create(self, verbs_context: Handle, verbs_srq_init_attr: Handle) -> Handle:
        raise self._lacks("doca_verbs_srq_create")

    def doca_verbs_srq_destroy(self, verbs_srq: Handle) -> None:
        raise self._lacks("doca_verbs_srq_destroy")

    def doca_verbs_srq_get_dpa_handle(self, verbs_srq: Handle, dpa_ctx: Handle) -> int:
        raise self._lacks("doca_verbs_srq_get_dpa_handle")

    def doca_verbs_srq_get_srqn(self, verbs_srq: Handle) -> int:
        raise self._lacks("doca_verbs_srq_get_srqn")

    def doca_verbs_srq_query(self, verbs_srq: Handle, verbs_srq_init_attr: Handle) -> None:
        raise self._lacks("doca_verbs_srq_query")
