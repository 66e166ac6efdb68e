/**
 * The master of every app that has {@code tasks}. Begin with {@link
 * io.weft.masters.batch.BatchPlan}, which makes the decisions. {@link
 * io.weft.masters.batch.BatchMaster} connects the plan to the SDK.
 */
@NullMarked
package io.weft.masters.batch;

import org.jspecify.annotations.NullMarked;
