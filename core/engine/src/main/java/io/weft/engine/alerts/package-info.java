/**
 * Decides which alerts are due, and tries each until its webhook has it. Begin with {@link
 * io.weft.engine.alerts.AlertManager}.
 */
@NullMarked
package io.weft.engine.alerts;

import org.jspecify.annotations.NullMarked;
