#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "base/request_error.hpp"
#include "base/shared_buffer.hpp"
#include "protocol/server_message.hpp"

namespace pond {

/// Numbers a view's deltas. Unlike ticks, the numbers are consecutive between two `RestartEvent`s.
using DeltaSequence = std::uint64_t;

/// Increases whenever a source's picture changes. No picture has version 0.
using PictureVersion = std::uint64_t;

/// Selects the viewers that receive a text message.
enum class DeliveryPolicy {
  always,
  latest_only,  // a hidden or slow viewer receives only the latest one, when it resumes
  droppable,    // a hidden or slow viewer does not receive it
};

/// The pond's settings as of `tick`.
struct SettingsEvent {
  Tick tick = 0;
  PondSettings settings;
};

/// `tick` is due at `due_time`, on the clock of the source's server.
struct ClockEvent {
  Tick tick = 0;
  ServerTime due_time{};
};

/// The first messages for a new viewer.
struct HelloEvent {
  SettingsEvent state;
  std::optional<ClockEvent> clock{};         // empty while room time is stopped
  std::vector<SharedText> extra_messages{};  // already serialized
};

/// A serialized message that no relay needs to read.
struct TextEvent {
  SharedText text;
  DeliveryPolicy policy = DeliveryPolicy::always;
};

/// Invalidates earlier deltas and key frames. A `KeyFrame` follows without a request.
struct RestartEvent {
  std::optional<DeltaSequence> first_sequence;  // if empty, there are only whole pictures
};

struct Delta {
  SharedBytes bytes;
  DeltaSequence sequence = 0;
  bool is_still = false;
};

struct KeyFrame {
  SharedBytes bytes;                // includes the motion frame, if there is one
  DeltaSequence next_sequence = 0;  // of the first delta that applies to it
};

struct WholePicture {
  SharedBytes bytes;
  PictureVersion version = 0;
  bool is_still = false;
};

/// What a source sends to a subscriber. A `RequestError` disconnects the viewers.
using StreamEvent = std::variant<HelloEvent, SettingsEvent, ClockEvent, TextEvent, RestartEvent, Delta,
                                 KeyFrame, WholePicture, RequestError>;

}  // namespace pond
