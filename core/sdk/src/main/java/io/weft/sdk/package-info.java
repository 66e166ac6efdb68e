/**
 * The public SDK. Extend {@link io.weft.sdk.MasterVerticle} to write an ApplicationMaster, and
 * {@link io.weft.sdk.TaskVerticle} or {@link io.weft.sdk.PoolWorker} for the work in its
 * containers. Use {@link io.weft.sdk.WeftClient} to submit and follow apps from Java.
 */
@NullMarked
package io.weft.sdk;

import org.jspecify.annotations.NullMarked;
