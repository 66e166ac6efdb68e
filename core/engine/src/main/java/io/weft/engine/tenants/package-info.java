/**
 * Keeps each user within their quotas for uploads, pending apps, storage and logs, and records
 * revoked tokens. Begin with {@link io.weft.engine.tenants.TenantManager}; {@link
 * io.weft.engine.tenants.StorageQuota} has the rules for the disk.
 */
@NullMarked
package io.weft.engine.tenants;

import org.jspecify.annotations.NullMarked;
