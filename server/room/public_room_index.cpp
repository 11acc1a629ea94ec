#include "room/public_room_index.hpp"

#include <boost/multi_index/identity.hpp>
#include <boost/multi_index/ranked_index.hpp>
#include <boost/multi_index_container.hpp>

namespace pond {

struct PublicRoomIndex::Items
    : boost::multi_index_container<Item, boost::multi_index::indexed_by<boost::multi_index::ranked_unique<
                                             boost::multi_index::identity<Item>>>> {};

PublicRoomIndex::PublicRoomIndex() : items_(std::make_unique<Items>()) {}
PublicRoomIndex::~PublicRoomIndex() = default;

void PublicRoomIndex::insert(Item item) {
  items_->insert(std::move(item));
}

void PublicRoomIndex::erase(const Item& item) {
  items_->erase(item);
}

std::size_t PublicRoomIndex::size() const {
  return items_->size();
}

std::vector<PublicRoomIndex::Item> PublicRoomIndex::get_page(std::size_t offset, std::size_t limit) const {
  return {items_->nth(std::min(offset, size())), items_->nth(std::min(offset + limit, size()))};
}

}  // namespace pond
