/**
 * The master that keeps services alive and rolls out their versions. Begin with {@link
 * io.weft.masters.service.ServicePlan}, which holds the state, and {@link
 * io.weft.masters.service.Reconciler}, which finds the next steps.
 */
@NullMarked
package io.weft.masters.service;

import org.jspecify.annotations.NullMarked;
