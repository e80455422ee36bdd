// Direct rules of libmlx5, which steer frames to and from queues.
#pragma package libmlx5
#pragma optional
#include <infiniband/mlx5dv.h>

enum mlx5dv_dr_domain_type { ... };

struct mlx5dv_flow_match_parameters { LENGTH(match_buf) size_t match_sz; uint64_t match_buf[]; };

// Domains and tables
NONNULL NEW struct mlx5dv_dr_domain *mlx5dv_dr_domain_create(
    struct ibv_context *ctx, enum mlx5dv_dr_domain_type type);
ERRNO int mlx5dv_dr_domain_destroy(RELEASED struct mlx5dv_dr_domain *domain);
ERRNO int mlx5dv_dr_domain_sync(struct mlx5dv_dr_domain *domain, uint32_t flags);
NONNULL NEW struct mlx5dv_dr_table *mlx5dv_dr_table_create(
    struct mlx5dv_dr_domain *domain, uint32_t level);
ERRNO int mlx5dv_dr_table_destroy(RELEASED struct mlx5dv_dr_table *table);

// Matchers and rules
NONNULL NEW struct mlx5dv_dr_matcher *mlx5dv_dr_matcher_create(
    struct mlx5dv_dr_table *table, uint16_t priority, uint8_t match_criteria_enable,
    BYTES struct mlx5dv_flow_match_parameters *mask);
ERRNO int mlx5dv_dr_matcher_destroy(RELEASED struct mlx5dv_dr_matcher *matcher);
NONNULL NEW struct mlx5dv_dr_rule *mlx5dv_dr_rule_create(
    struct mlx5dv_dr_matcher *matcher, BYTES struct mlx5dv_flow_match_parameters *value,
    LENGTH(actions) size_t num_actions, HANDLES struct mlx5dv_dr_action **actions);
ERRNO int mlx5dv_dr_rule_destroy(RELEASED struct mlx5dv_dr_rule *rule);

// Actions
NONNULL NEW struct mlx5dv_dr_action *mlx5dv_dr_action_create_dest_devx_tir(
    struct mlx5dv_devx_obj *devx_obj);
NONNULL NEW struct mlx5dv_dr_action *mlx5dv_dr_action_create_dest_table(
    struct mlx5dv_dr_table *table);
NONNULL NEW struct mlx5dv_dr_action *mlx5dv_dr_action_create_dest_vport(
    struct mlx5dv_dr_domain *domain, uint32_t vport);
NONNULL NEW struct mlx5dv_dr_action *mlx5dv_dr_action_create_drop(void);
NONNULL NEW struct mlx5dv_dr_action *mlx5dv_dr_action_create_default_miss(void);
NONNULL NEW struct mlx5dv_dr_action *mlx5dv_dr_action_create_tag(uint32_t tag_value);
ERRNO int mlx5dv_dr_action_destroy(RELEASED struct mlx5dv_dr_action *action);
