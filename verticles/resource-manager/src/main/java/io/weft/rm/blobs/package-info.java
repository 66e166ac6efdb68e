/**
 * The files that the state refers to by their SHA-256: uploads, outputs and bundles of logs. {@link
 * io.weft.rm.blobs.BlobStore} is the folder, {@link io.weft.rm.blobs.BlobIntake} takes files in
 * within the quotas, and {@link io.weft.rm.blobs.BlobReplicator} copies them to the other members.
 * Backups are written here too.
 */
@NullMarked
package io.weft.rm.blobs;

import org.jspecify.annotations.NullMarked;
