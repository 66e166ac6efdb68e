/**
 * The checks of {@code weft doctor}. {@link io.weft.server.doctor.HostChecks} examines this host,
 * and {@link io.weft.server.doctor.ClusterChecks} the running cluster.
 */
@NullMarked
package io.weft.server.doctor;

import org.jspecify.annotations.NullMarked;
