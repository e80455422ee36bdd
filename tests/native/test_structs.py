"""Structs as dicts and as bytes, arrays of handles, and the members of handles."""

import errno
from types import SimpleNamespace

import pytest

import doca_py as dp

pytestmark = pytest.mark.sdk


def arguments(control, name, result=None):
    """A list that gains the arguments with which the fake would be called."""
    seen = []
    control.wrap([name], lambda _, __, *args: seen.extend(args) or result)
    return seen


def test_a_queues_attributes_arrive_with_the_published_values(device, control):
    driver, seen = device.driver, arguments(control, "flexio_rq_create", object())
    host, cyclic = map(driver.constant, ("FLEXIO_MEMTYPE_HOST", "FLEXIO_WQ_TYPE_CYCLIC"))
    attributes = {
        "log_wq_depth": 7,
        "rq": {"wq_type": cyclic, "vlan_strip_disable": 1},
        "wq_ring_qmem": {"daddr": 2**63},
        "wq_dbr_qmem": {"memtype": host, "umem_id": 3},
    }
    driver.flexio_rq_create(None, None, 5, attributes)
    attributes["rq"]["wq_type"] = attributes["wq_dbr_qmem"]["memtype"] = 1
    assert seen == [None, None, 5, attributes]


@pytest.mark.parametrize("value", [b"", b"odd", bytes(range(64))], ids=len)
def test_a_rule_takes_bytes_and_a_sequence_of_actions(device, control, value):
    driver, actions = device.driver, [object(), object()]
    control.wrap(["mlx5dv_dr_action_create_tag"], lambda _, __, tag: actions[tag])
    seen = arguments(control, "mlx5dv_dr_rule_create", object())
    driver.mlx5dv_dr_rule_create(None, value, map(driver.mlx5dv_dr_action_create_tag, (1, 0)))
    assert seen == [None, value, actions[::-1]]


def test_steering_failures_carry_errno(device, control):
    control.fail("mlx5dv_dr_table_create", "EOPNOTSUPP")
    control.fail("mlx5dv_dr_table_destroy", "EBUSY")
    with pytest.raises(dp.DocaError, match="mlx5dv_dr_table_create") as raised:
        device.driver.mlx5dv_dr_table_create(None, 1)
    assert raised.value.code == errno.EOPNOTSUPP
    with pytest.raises(dp.DocaError, match="EBUSY"):
        device.driver.mlx5dv_dr_table_destroy(None)


def test_a_gid_is_sixteen_bytes_by_pointer_and_by_value(device, control):
    driver, gid = device.driver, bytes(range(240, 256))
    control.answer("ibv_query_gid", gid)
    seen = arguments(control, "doca_verbs_ah_attr_set_gid")
    driver.doca_verbs_ah_attr_set_gid(None, driver.ibv_query_gid(None, 1, 0))
    assert seen == [None, gid]
    with pytest.raises(ValueError, match="has 16 bytes"):
        driver.doca_verbs_ah_attr_set_gid(None, gid[1:])
    with pytest.raises(TypeError, match="doca_verbs_ah_attr_set_gid"):
        driver.doca_verbs_ah_attr_set_gid(None, 16)


def test_a_ports_attributes_come_back_with_the_installed_values(device, control):
    port = {"state": 4, "active_mtu": 3, "gid_tbl_len": 255, "link_layer": 2}
    control.answer("ibv_query_port", port)
    assert device.driver.ibv_query_port(None, 1) == port | {"state": 104, "active_mtu": 103}


def test_a_protection_domain_leads_to_its_context(device, control):
    domain = SimpleNamespace(context=object())
    control.answer("doca_rdma_bridge_get_dev_pd", domain)
    seen = arguments(control, "doca_verbs_bridge_verbs_context_import", object())
    pd = device.driver.doca_rdma_bridge_get_dev_pd(None)
    device.driver.doca_verbs_bridge_verbs_context_import(pd.context, 0)
    assert seen == [domain.context, 0]


@pytest.mark.sdk("2.10")
def test_a_release_without_verbs_names_the_function(device):
    with pytest.raises(dp.BackendError, match="doca_verbs_qp_attr_create is not available"):
        device.driver.doca_verbs_qp_attr_create()
