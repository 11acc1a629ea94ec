#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace pond {

/// The public rooms, by descending connection count and then by name. Every operation is logarithmic in their
/// number. Not thread-safe.
class PublicRoomIndex {
 public:
  struct Item {
    std::string name;
    std::size_t connection_count = 0;

    bool operator<(const Item& other) const {
      return connection_count != other.connection_count ? connection_count > other.connection_count
                                                        : name < other.name;
    }
  };

  PublicRoomIndex();
  ~PublicRoomIndex();

  void insert(Item item);
  void erase(const Item& item);
  std::size_t size() const;

  /// Returns up to `limit` items, from index `offset` on.
  std::vector<Item> get_page(std::size_t offset, std::size_t limit) const;

 private:
  struct Items;
  std::unique_ptr<Items> items_;
};

}  // namespace pond
