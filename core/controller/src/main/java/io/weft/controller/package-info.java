/**
 * Runs the engine in an active ResourceManager: it commits each decision to the journal, and then
 * sends the effects to nodes, masters and followers. There is no socket or clock here, so the
 * simulator runs the same code. Begin with {@link io.weft.controller.Controller}.
 */
@NullMarked
package io.weft.controller;

import org.jspecify.annotations.NullMarked;
