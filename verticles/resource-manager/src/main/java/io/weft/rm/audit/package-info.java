/**
 * The audit log: who changed what, and who was refused. Each ResourceManager keeps its own, and it
 * is not replicated. Begin with {@link io.weft.rm.audit.AuditLog}.
 */
@NullMarked
package io.weft.rm.audit;

import org.jspecify.annotations.NullMarked;
